import { ReleaseConflictError, WorkspaceOccupiedError } from "../errors/occupancy.js";
import type { LeaseClaimed, LeaseEvent, LeaseReleased } from "../events/claims.js";
import { type ClaimsState, describeLease, isLive, type Lease, type LeaseEvidence } from "../projections/leases.js";
import { overlaps } from "../projections/workspace.js";

export type LeaseRequest = Omit<LeaseClaimed, "type" | "displaced">;
export type Contender = Pick<LeaseRequest, "workspace" | "party" | "jobId" | "exclusive"> & {
  /** The leases of the job or hook that asks for this job. They do not block it. */
  callerLeaseIds?: string[];
};

/** Taking a lease clears dead leases from the workspace. Only the oldest few are checked, to bound the cost. */
const MOST_CHECKED_FOR_CLEANUP = 10;

/** The live leases that block the wanted lease. */
function blockersOf(state: ClaimsState, wanted: Contender, evidence: LeaseEvidence): Lease[] {
  const areConflictingJobs = (lease: Lease) =>
    lease.jobId !== undefined &&
    wanted.jobId !== undefined &&
    (lease.exclusive || wanted.exclusive) &&
    !wanted.callerLeaseIds?.includes(lease.leaseId);
  return [...state.leases.values()].filter(
    (lease) =>
      (lease.party !== wanted.party || areConflictingJobs(lease)) &&
      overlaps(lease.workspace, wanted.workspace) &&
      isLive(lease, evidence),
  );
}

export function refuseIfBlocked(state: ClaimsState, wanted: Contender, evidence: LeaseEvidence): void {
  const blockers = blockersOf(state, wanted, evidence);
  const [first] = blockers;
  if (!first) return;
  const { leaseId, workspace, owner, expiresAt = null } = first;
  const more = blockers.length > 1 ? `, and ${blockers.length - 1} more leases overlap it` : "";
  const why =
    first.party === wanted.party
      ? " One of the two jobs has a work source or workspace_claim: exclusive, so they take turns."
      : "";
  throw new WorkspaceOccupiedError(`${describeLease(first)}${more}.${why}`, {
    leaseId,
    workspace: workspace.path,
    owner,
    expiresAt,
  });
}

/** Taking an expiring lease again renews it. A process-bound lease has one holder, and never renews another. */
export function claimLease(
  state: ClaimsState,
  wanted: LeaseRequest & Contender,
  evidence: LeaseEvidence,
  steal = false,
): LeaseEvent[] {
  if (!steal) refuseIfBlocked(state, wanted, evidence);
  const displaced = blockersOf(state, wanted, evidence);
  const { callerLeaseIds: _callers, ...request } = wanted;
  const here = [...state.leases.values()].filter(({ workspace }) => workspace.path === request.workspace.path);
  const { expiresAt, agent } = request;
  const own = here.find((lease) => lease.expiresAt && lease.owner === request.owner && isLive(lease, evidence));
  if (expiresAt && own && displaced.length === 0) return [{ type: "lease.renewed", ...about(own), expiresAt, agent }];

  // The lease of a dead `fleet run` is its only record, and stays to show it as stalled.
  const stale = here
    .filter((lease) => !lease.run)
    .slice(0, MOST_CHECKED_FOR_CLEANUP)
    .filter((lease) => !isLive(lease, evidence));
  const replaced = expiresAt && own ? [own, ...stale] : stale;
  // Release expired leases, or a step back of the clock could make them live again alongside this one.
  const expired = [...state.leases.values()].filter(
    (lease) => lease.expiresAt && !isLive(lease, evidence) && overlaps(lease.workspace, request.workspace),
  );
  return [
    ...displaced.map((lease) => released(lease, "stolen")),
    ...[...new Set([...replaced, ...expired])].map((lease) => released(lease, "replaced")),
    { type: "lease.claimed", ...request, displaced: displaced.length > 0 ? displaced.map(about) : undefined },
  ];
}

/** A process-bound lease ends with its process. It can be released only by its id, and only if that process is not running. */
export function releaseLease(
  state: ClaimsState,
  { path, owner, leaseId }: { path: string; owner: string; leaseId?: string },
  isRunning: (lease: Lease) => boolean,
): LeaseEvent[] {
  const here = [...state.leases.values()].filter(({ workspace }) => workspace.path === path);
  const own = here.find((lease) => lease.owner === owner && (leaseId ? lease.leaseId === leaseId : !lease.holder));
  if (own && !isRunning(own)) return [released(own, "released")];
  const fault = own
    ? `${own.leaseId} ends with its process`
    : `"${owner}" has no ${leaseId ? `current lease ${leaseId}` : "claim"} on ${path}`;
  throw new ReleaseConflictError(
    `Nothing was released: ${fault}.${here.map((lease) => ` ${describeLease(lease)}.`).join("")}`,
  );
}

/** For the holder's watcher. The lease may have been stolen or swept by now, and then there is nothing to do. */
export function endLease(state: ClaimsState, leaseId: string, exitCode?: number): LeaseEvent[] {
  const lease = state.leases.get(leaseId);
  return lease ? [{ ...released(lease, "ended"), exitCode }] : [];
}

export function sweepLeases(state: ClaimsState, evidence: LeaseEvidence): LeaseReleased[] {
  return [...state.leases.values()]
    .filter((lease) => !isLive(lease, evidence))
    .map((lease) => released(lease, "swept"));
}

function released(lease: Lease, reason: LeaseReleased["reason"]): LeaseReleased {
  return { type: "lease.released", ...about(lease), reason };
}

function about({ leaseId, workspace, owner, jobId, agentName, eventId }: Lease) {
  return { leaseId, path: workspace.path, owner, jobId, agentName, eventId };
}
