import type { LeaseView, OccupancyView } from "../../../workspaces/contracts.js";
import { useView } from "../data/use-view.js";
import { Card, Facts, Page } from "../parts/layout.js";
import { Badge, Link, Time } from "../parts/marks.js";
import { Some } from "../parts/paging.js";
import { Empty, Loaded } from "../parts/states.js";
import { type Column, Table } from "../parts/table.js";

const LEASE_COLUMNS: Column<LeaseView>[] = [
  ["Lease held by", ({ owner }) => owner],
  ["Kind", ({ kind, exclusive }) => (exclusive ? `${kind}, exclusive` : kind), "minor"],
  [
    "For",
    ({ job_id: jobId, event_id: eventId }) =>
      jobId ? <Link page="jobs" id={jobId} /> : eventId && <Link page="dispatch" id={eventId} />,
  ],
  ["Taken", ({ claimed_at: at }) => <Time at={at} />, "minor"],
  ["Ends", ({ expires_at: at, pid }) => (at ? <Time at={at} /> : `with pid ${pid}`), "number"],
];
const leaseId = (lease: LeaseView) => lease.lease_id;
const isCollision = ({ state }: OccupancyView) => Number(state === "collision");

export function WorkspacesPage() {
  return (
    <Page title="Workspaces" lead="Who is at work in each repository on this machine.">
      <Loaded answer={useView("workspaces")}>
        {({ workspaces, stale, stalled, faults }) => (
          <>
            {faults.map((fault) => (
              <p key={fault} class="notice warn">
                {fault}
              </p>
            ))}
            {workspaces.length === 0 && (
              <Empty title="No workspace is in use">
                One appears when a job or an agent works in it, or after <code>fleet claim</code>.
              </Empty>
            )}
            <Some of={workspaces.toSorted((a, b) => isCollision(b) - isCollision(a))} first={20}>
              {(shown) => shown.map((occupancy) => <Workspace key={occupancy.workspace} {...occupancy} />)}
            </Some>
            {stale.length > 0 && (
              <Card title="Stale leases" tools={<code>fleet claims --sweep</code>}>
                <Table
                  rows={stale}
                  keyOf={leaseId}
                  columns={[["Workspace", ({ workspace }) => <code>{workspace}</code>], ...LEASE_COLUMNS]}
                />
              </Card>
            )}
            {stalled.length > 0 && (
              <Card title="Stalled workflows">
                <Table
                  rows={stalled}
                  keyOf={({ id, workspace }) => `${workspace} ${id}`}
                  columns={[
                    ["Workflow", ({ id }) => id],
                    ["Workspace", ({ workspace }) => <code>{workspace}</code>],
                    ["Recorded as", ({ status }) => status, "minor"],
                    ["Last heard of", ({ updated_at: at }) => <Time at={at} />, "number"],
                  ]}
                />
              </Card>
            )}
          </>
        )}
      </Loaded>
    </Page>
  );
}

function Workspace({ workspace, state, parties, actors, claims }: OccupancyView) {
  const tools = (
    <>
      <Link page="history" query={{ workspace }}>
        History
      </Link>
      <Badge state={state} />
    </>
  );
  return (
    <Card title={workspace} tools={tools}>
      <Facts
        of={{
          Parties: parties.map(({ name, proven }) => (proven ? name : `${name} (unproven)`)).join(", "),
          Processes: actors.map(({ kind, pid }) => `${kind}, pid ${pid}`).join("; "),
          Leases: claims.length === 0 && "none",
        }}
      />
      {claims.length > 0 && (
        <div class="leases">
          <Table rows={claims} keyOf={leaseId} columns={LEASE_COLUMNS} />
        </div>
      )}
    </Card>
  );
}
