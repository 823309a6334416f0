import { ReleaseConflictError, WorkspaceOccupiedError } from "../../errors/occupancy.js";
import { describeLease } from "../../projections/leases.js";
import { claimedPath, claimForCaller, leaseViews, readableClaims } from "../../workspaces/claiming.js";
import type { DataOf } from "../../workspaces/contracts.js";
import { type Context, openClaims } from "../../workspaces/survey.js";
import { leaseView, liveLeaseView } from "../../workspaces/views.js";
import { durationOf } from "../shared/duration-option.js";
import { plural } from "../shared/format.js";
import { oneLine } from "../shared/terminal.js";
import { type Answer, respond } from "./answer.js";
import { existingLocation, ownerOf } from "./operands.js";
import { occupiedHint } from "./refusals.js";
import { leaseTable } from "./status-text.js";

interface LeaseOptions {
  owner?: string;
  json?: boolean;
}

export function claim(options: LeaseOptions & { ttl: string; steal?: boolean }, path?: string): Promise<number> {
  return respond<DataOf<"claim">>("claim", options.json, async (context) => {
    const [owner, ttlMs, { workspace }] = [
      ownerOf(options.owner),
      durationOf("--ttl", options.ttl),
      existingLocation(path),
    ];
    try {
      const { lease, displaced, isRenewal } = await claimForCaller(context, {
        workspace,
        owner,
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
      return claimConflict(context, error, " Use --steal only if the takeover is intended.");
    }
  });
}

export function claimConflict(context: Context, error: unknown, more?: string): Answer<never> {
  if (!(error instanceof WorkspaceOccupiedError)) throw error;
  const claims = leaseViews(openClaims(context), ({ leaseId }) => leaseId === error.leaseId);
  return {
    data: null,
    error: { code: "claim_conflict", message: error.message, hint: occupiedHint(context, more), claims },
  };
}

export function release(options: LeaseOptions & { lease?: string }, given = "."): Promise<number> {
  return respond<DataOf<"release">>("release", options.json, async (context) => {
    const owner = ownerOf(options.owner);
    const ledger = readableClaims(context);
    const path = claimedPath(ledger, given);
    try {
      const lease = await ledger.release({ path, owner, leaseId: options.lease });
      return {
        data: { released: leaseView(lease, false) },
        text: () => oneLine(`Released ${path} (${lease.leaseId}).`),
      };
    } catch (error) {
      if (!(error instanceof ReleaseConflictError)) throw error;
      const claims = leaseViews(ledger, ({ workspace }) => workspace.path === path);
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
        : (await import("../shared/past.js")).enterPast("claims", options.at, options.json, (host) =>
            openClaims({ ...context, host }),
          );
    const swept = options.sweep ? (await ledger.sweep()).map((lease) => leaseView(lease, false)) : undefined;
    const current = leaseViews(ledger);
    const report = swept
      ? [`Swept ${plural(swept.length, "lease")}.`, ...(swept.length > 0 ? [leaseTable(swept), "\nLeft:"] : [])]
      : [];
    const text = () => [...report, current.length > 0 ? leaseTable(current) : "No claims."].join("\n");
    return { data: { claims: current, swept, swept_count: swept?.length }, text };
  });
}
