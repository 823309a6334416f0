import { Census } from "../adapters/detection/census.js";
import { locate } from "../adapters/workspaces.js";
import type { Workspace } from "../events/claims.js";
import { isLive, type Lease, liveLeases } from "../projections/leases.js";
import { partyOfOwner } from "../projections/occupancy.js";
import { isWithin } from "../projections/workspace.js";
import type { Claims } from "./claims.js";
import type { LeaseView } from "./contracts.js";
import { type Context, openClaims } from "./survey.js";
import { leaseView } from "./views.js";

/** Opens the claims ledger. Throws if it, or a required source that was read earlier, could not be read completely. */
export function readableClaims(context: Context): Claims {
  const claims = context.sources.read("claims", () => {
    const opened = openClaims(context);
    opened.read();
    return opened;
  });
  context.sources.requireComplete();
  return claims as Claims;
}

/** Binds the claim to the agent above the caller, which therefore never collides with it. */
export function claimForCaller(
  context: Context,
  request: { workspace: Workspace; owner: string; ttlMs: number; steal?: boolean },
) {
  const { host, env, sources } = context;
  const agent = sources.read("processes", () => new Census(host, env).agentAbove(host.processes.self.pid));
  const claims = readableClaims(context);
  const { state, evidence } = claims.read();
  const party = partyOfOwner(request.owner, request.workspace, liveLeases(state, evidence));
  return claims.claim({ ...request, party, agent });
}

export function leaseViews(claims: Claims, isWanted = (_: Lease) => true): LeaseView[] {
  const { state, evidence } = claims.read();
  return [...state.leases.values()].filter(isWanted).map((lease) => leaseView(lease, isLive(lease, evidence)));
}

/** A workspace may have been deleted, or have lost or gained its `.git`, since it was claimed. */
export function claimedPath(claims: Claims, given: string): string {
  const { path, exists, workspace } = locate(given);
  const paths = Array.from(claims.ledger.read().leases.values(), (lease) => lease.workspace.path).sort(
    (a, b) => b.length - a.length,
  );
  const wasHere = (claimed: string) =>
    claimed === path || (!exists && isWithin(path, claimed) && !locate(claimed).exists);
  return paths.find(wasHere) ?? workspace.path;
}
