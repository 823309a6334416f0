import { useScene } from "../data/scene.js";
import { Choice, Field } from "../parts/filters.js";
import { JobList } from "../parts/job-list.js";
import { Card, Page } from "../parts/layout.js";

const STATUSES = ["", "running", "completed", "failed", "cancelled"].map((status): [string, string] => [
  status,
  status || "all",
]);

export function JobsPage() {
  const { agent, status } = useScene().route.query;
  return (
    <Page title="Jobs" tools={<Choice name="status" label="Status" options={STATUSES} />}>
      <Card title="Newest first" tools={<Field name="agent" label="Agent" />}>
        <JobList agent={agent} status={status} />
      </Card>
    </Page>
  );
}
