import { durationBy, statusText } from "../../../audit/wording.js";
import type { JobMetadata } from "../../../jobs/metadata.js";
import { useNow } from "../data/scene.js";
import { useView } from "../data/use-view.js";
import { money } from "../format.js";
import { Badge, Link, Time } from "./marks.js";
import { useLimit } from "./paging.js";
import { Empty, Loaded } from "./states.js";
import { type Column, Table } from "./table.js";

export const JobBadge = ({ job }: { job: JobMetadata }) => (
  <Badge state={job.remote_state ?? job.status}>{statusText(job)}</Badge>
);
export const JobDuration = ({ job }: { job: JobMetadata }) => <>{durationBy(useNow(), job)}</>;
export const costOf = ({ usage }: JobMetadata) =>
  typeof usage?.total_cost_usd === "number" ? money(usage.total_cost_usd) : undefined;

const COLUMNS: Column<JobMetadata>[] = [
  [
    "Status",
    (job) => (
      <>
        <JobBadge job={job} />
        <small class="narrow">
          <Time at={job.started_at} />
        </small>
      </>
    ),
  ],
  ["Started by", ({ schedule, trigger_type }) => schedule ?? trigger_type, "minor"],
  ["Started", ({ started_at }) => <Time at={started_at} />, "minor"],
  ["Took", (job) => <JobDuration job={job} />, "minor number"],
  ["Cost", costOf, "minor number"],
];

export function JobList({ agent, status, isOwn }: { agent?: string; status?: string; isOwn?: boolean }) {
  const { limit, more } = useLimit(isOwn ? 10 : undefined);
  const columns: Column<JobMetadata>[] = [
    [
      "Job",
      (job) => (
        <span class="pair">
          {!isOwn && <Link page="agents" id={job.agent} />}
          <Link page="jobs" id={job.id} />
        </span>
      ),
    ],
    ...COLUMNS,
  ];
  return (
    <Loaded answer={useView("jobs", { agent, status, limit })}>
      {({ jobs, hasMore }) =>
        jobs.length > 0 ? (
          <>
            <Table rows={jobs} columns={columns} keyOf={({ id }) => id} />
            {more(hasMore, jobs.length)}
          </>
        ) : status || (agent && !isOwn) ? (
          <Empty title="No job matches">An agent is matched by its whole name.</Empty>
        ) : (
          <Empty title="No jobs yet">A job starts when a schedule is due, or when its agent is triggered.</Empty>
        )
      }
    </Loaded>
  );
}
