import { parseObject } from "../../adapters/json-lines.js";
import { fleetKey } from "../../projections/keys.js";
import { markHead } from "../../store/head-mark.js";
import type { FleetStore } from "../fleet-store.js";
import { outsideHeadPath } from "./records.js";
import type { Safeguard } from "./safeguards.js";
import { appendSafeguards, SAFEGUARD_TYPES, safeguardLine, safeguardsPath } from "./safeguards.js";

// Keeps the safeguards in a fleet's record consistent with those in its ledger.

/** Gives a new record the head and the safeguards of the commits that were made before it existed. */
export function seedRecord(store: FleetStore): void {
  const { host, ledger, recordFolder } = store;
  if (!recordFolder || !store.stateIfReadable() || ledger.head.seq === 0) return;
  if (!host.disk.stat(outsideHeadPath(recordFolder))) markHead(host.disk, [outsideHeadPath(recordFolder)], ledger.head);
  if (host.disk.stat(safeguardsPath(recordFolder))) return;
  const found = ledger.find(SAFEGUARD_TYPES.map(fleetKey.type), { oldestFirst: true });
  appendSafeguards(
    host.disk,
    recordFolder,
    Array.from(found, ({ commit, event }) => safeguardLine(commit.id, event as Safeguard)),
  );
}

/** The latest safeguard event for each schedule, item and delivery, unless it is in one of these commits. */
export function lostSafeguards({ host, recordFolder }: FleetStore, commitIds: ReadonlySet<string>): Safeguard[] {
  const text = recordFolder ? (host.disk.readFile(safeguardsPath(recordFolder))?.toString() ?? "") : "";
  const last = new Map<string, { commit: string; event: Safeguard }>();
  for (const line of text.split("\n")) {
    const kept = parseObject(line) as { commit: string; event: Safeguard } | undefined;
    if (kept) last.set(subjectOf(kept.event), kept);
  }
  return [...last.values()].flatMap(({ commit, event }) => (commitIds.has(commit) ? [] : event));
}

function subjectOf(event: Safeguard): string {
  if ("itemId" in event) return JSON.stringify([event.itemId]);
  return JSON.stringify([event.agent, event.schedule, "deliveryId" in event ? event.deliveryId : undefined]);
}
