import { Census } from "../../adapters/detection/census.js";
import { locate } from "../../adapters/workspaces.js";
import { ReleaseConflictError, WorkspaceOccupiedError } from "../../errors/occupancy.js";
import type { Claims } from "../../occupancy/claims.js";
import type { DataOf, LeaseView } from "../../occupancy/contracts.js";
import { type Context, openClaims } from "../../occupancy/survey.js";
import { leaseView, liveLeaseView } from "../../occupancy/views.js";
import { describeLease, isLive, type Lease, liveLeases } from "../../projections/leases.js";
import { partyOfOwner } from "../../projections/occupancy.js";
import { isWithin } from "../../projections/workspace.js";
import { durationOf } from "../duration-option.js";
import { plural } from "../format.js";
import { oneLine } from "../terminal.js";
import { type Answer, occupiedHint, respond } from "./answer.js";
import { existingLocation, ownerOf } from "./operands.js";
import { leaseTable } from "./status-text.js";

interface LeaseOptions {
  owner?: string;
  json?: boolean;
}

export function claim(options: LeaseOptions & { ttl: string; steal?: boolean }, path?: string): Promise<number> {
  return respond<DataOf<"claim">>("claim", options.json, async (context) => {
    const { host, env, sources } = context;
    const [owner, ttlMs, { workspace }] = [
      ownerOf(options.owner),
      durationOf("--ttl", options.ttl),
      existingLocation(path),
    ];
    const agent = sources.read("processes", () => new Census(host, env).agentAbove(host.processes.self.pid));
    const ledger = readableClaims(context);
    const { state, evidence } = ledger.read();
    try {
      const { lease, displaced, isRenewal } = await ledger.claim({
        workspace,
        owner,
        party: partyOfOwner(owner, workspace, liveLeases(state, evidence)),
        agent,
        ttlMs,
        steal: options.steal,
      });
      const lines = [
        `${isRenewal ? "Renewed: " : ""}${describeLease(lease)}.`,
        ...displaced.map((old) => `It displaced "${old.owner}" (${old.leaseId}).`),
      ];
      const data = {
        claim: liveLeaseView(lease),
        renewed: isRenewal,
        displaced: displaced.map((old) => leaseView(old, false)),
      };
      return { data, text: () => lines.map((line) => oneLine(line)).join("\n") };
    } catch (error) {
      return claimConflict(context, ledger, error, " Use --steal only if the takeover is intended.");
    }
  });
}

export function claimConflict(context: Context, ledger: Claims, error: unknown, more?: string): Answer<never> {
  if (!(error instanceof WorkspaceOccupiedError)) throw error;
  const claims = viewsOf(ledger, ({ leaseId }) => leaseId === error.leaseId);
  return {
    data: null,
    error: { code: "claim_conflict", message: error.message, hint: occupiedHint(context, more), claims },
  };
}

export function release(options: LeaseOptions & { lease?: string }, given = "."): Promise<number> {
  return respond<DataOf<"release">>("release", options.json, async (context) => {
    const owner = ownerOf(options.owner);
    const ledger = readableClaims(context);
    const path = claimedPath([...ledger.read().state.leases.values()], given);
    try {
      const lease = await ledger.release({ path, owner, leaseId: options.lease });
      return {
        data: { released: leaseView(lease, false) },
        text: () => oneLine(`Released ${path} (${lease.leaseId}).`),
      };
    } catch (error) {
      if (!(error instanceof ReleaseConflictError)) throw error;
      const claims = viewsOf(ledger, ({ workspace }) => workspace.path === path);
      const hint =
        "`fleet claims` lists the current leases. If yours expired or was stolen, claim again before you write.";
      return { data: null, error: { code: "release_conflict", message: error.message, hint, claims } };
    }
  });
}

export function claims(options: { sweep?: boolean; at?: string; json?: boolean }): Promise<number> {
  return respond<DataOf<"claims">>("claims", options.json, async (context) => {
    const present = readableClaims(context);
    const ledger =
      options.at === undefined
        ? present
        : (await import("../past.js")).enterPast("claims", options.at, options.json, (host) =>
            openClaims({ ...context, host }),
          );
    const swept = options.sweep ? (await ledger.sweep()).map((lease) => leaseView(lease, false)) : undefined;
    const current = viewsOf(ledger, () => true);
    const report = swept
      ? [`Swept ${plural(swept.length, "lease")}.`, ...(swept.length > 0 ? [leaseTable(swept), "\nLeft:"] : [])]
      : [];
    const text = () => [...report, current.length > 0 ? leaseTable(current) : "No claims."].join("\n");
    return { data: { claims: current, swept, swept_count: swept?.length }, text };
  });
}

export function readableClaims(context: Context): Claims {
  const ledger = context.sources.read("claims", () => {
    const opened = openClaims(context);
    opened.read();
    return opened;
  });
  context.sources.insist();
  return ledger as Claims;
}

function viewsOf(ledger: Claims, isWanted: (lease: Lease) => boolean): LeaseView[] {
  const { state, evidence } = ledger.read();
  return [...state.leases.values()].filter(isWanted).map((lease) => leaseView(lease, isLive(lease, evidence)));
}

/** A workspace may have been deleted, or have lost or gained its `.git`, since it was claimed. */
function claimedPath(leases: Lease[], given: string): string {
  const { path, exists, workspace } = locate(given);
  const paths = leases.map((lease) => lease.workspace.path).sort((a, b) => b.length - a.length);
  const wasHere = (claimed: string) =>
    claimed === path || (!exists && isWithin(path, claimed) && !locate(claimed).exists);
  return paths.find(wasHere) ?? workspace.path;
}
