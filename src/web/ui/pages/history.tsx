import { useScene } from "../data/scene.js";
import { useView } from "../data/use-view.js";
import { Entries } from "../parts/entries.js";
import { Field } from "../parts/filters.js";
import { Card, Page } from "../parts/layout.js";
import { useLimit } from "../parts/paging.js";
import { Empty, Loaded } from "../parts/states.js";

const FILTERS = {
  type: "Type, e.g. job",
  agent: "Agent",
  job: "Job id",
  event: "Event id",
  owner: "Lease owner",
  workspace: "Workspace",
};

export function HistoryPage() {
  const { query } = useScene().route;
  const { limit, more } = useLimit();
  const isFiltered = Object.keys(FILTERS).some((name) => query[name]);
  return (
    <Page title="History" lead="Every event of the three ledgers. Press a time to go to that moment.">
      <search class="filters">
        {Object.entries(FILTERS).map(([name, label]) => (
          <Field key={name} name={name} label={label} />
        ))}
      </search>
      <Card title="Newest first">
        <Loaded answer={useView("history", { ...query, limit })}>
          {({ entries, hasMore }) => (
            <>
              {entries.length === 0 && <Empty title={isFiltered ? "No event matches" : "Nothing has been recorded"} />}
              <Entries entries={entries} hasLinks />
              {more(hasMore, entries.length)}
            </>
          )}
        </Loaded>
      </Card>
    </Page>
  );
}
