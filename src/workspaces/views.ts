import type { Actor } from "../projections/actors.js";
import { kindOf, type Lease } from "../projections/leases.js";
import { isProvenCollision, type Occupancy, occupanciesOf, unclaimedWriters } from "../projections/occupancy.js";
import type { WorkflowRecord } from "../projections/workflows.js";
import type { ActorView, DataOf, LeaseView, OccupancyView, WorkflowView } from "./contracts.js";
import type { Survey } from "./survey.js";

export function leaseView(lease: Lease, live: boolean): LeaseView {
  return {
    lease_id: lease.leaseId,
    workspace: lease.workspace.path,
    owner: lease.owner,
    party: lease.party,
    kind: kindOf(lease),
    live,
    claimed_at: lease.claimedAt,
    expires_at: lease.expiresAt ?? null,
    pid: (lease.holder ?? lease.agent)?.pid ?? null,
    job_id: lease.jobId ?? null,
    event_id: lease.eventId ?? null,
    exclusive: lease.exclusive ?? false,
  };
}

export const liveLeaseView = (lease: Lease): LeaseView => leaseView(lease, true);

export function actorView({ kind, process, workspace, party, laneId }: Actor): ActorView {
  return { kind, pid: process.pid, workspace: workspace.path, party: party ?? null, lane_id: laneId ?? null };
}

export function collisionViews(occupancies: Occupancy[]): DataOf<"collisions">["collisions"] {
  return occupancies
    .filter(({ state }) => state === "collision")
    .map((occupancy) => ({ ...occupancyView(occupancy), proven: isProvenCollision(occupancy) }));
}

export function statusView({ live, actors, workflows }: Survey, withHistory: boolean): DataOf<"status"> {
  const occupancies = occupanciesOf(live, actors);
  const records = workflows();
  const historical = records.filter(({ state }) => state === "historical").map(workflowView);
  const counts = new Map<string, DataOf<"status">["historical_counts"][number]>();
  for (const { workspace, status } of historical) {
    const key = `${status}\0${workspace}`;
    counts.set(key, { workspace, status, count: (counts.get(key)?.count ?? 0) + 1 });
  }
  return {
    workspaces: occupancies.map(occupancyView),
    actors: actors.map(actorView),
    claims: live.map(liveLeaseView),
    collisions: collisionViews(occupancies),
    unclaimed_writers: unclaimedWriters(occupancies).map(actorView),
    stalled_workflows: records.filter(({ state }) => state === "stalled").map(workflowView),
    historical_counts: [...counts.values()],
    historical_records: withHistory ? historical : undefined,
  };
}

function occupancyView({ workspace, state, parties, actors, leases }: Occupancy): OccupancyView {
  const named = parties.map(({ name, isProven }) => ({ name, proven: isProven }));
  return {
    workspace: workspace.path,
    state,
    parties: named,
    actors: actors.map(actorView),
    claims: leases.map(liveLeaseView),
  };
}

function workflowView({ id, source, workspace, status, updatedAt }: WorkflowRecord): WorkflowView {
  return { id, source, workspace: workspace.path, status: status ?? null, updated_at: updatedAt };
}
