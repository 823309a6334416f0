import { join } from "node:path";
import { parseObject } from "../../adapters/json-lines.js";
import type { Commit } from "../../events/commit.js";
import type { FleetEvent } from "../../events/fleet.js";
import { fleetKey } from "../../projections/keys.js";
import { bestEffort } from "../../store/cache-file.js";
import type { Disk } from "../../store/disk.js";
import { markHead } from "../../store/head-mark.js";
import type { FleetStore } from "../fleet-store.js";
import { outsideHeadPath, readRecord, writeRecord } from "./records.js";

// The few events that keep work from being done again are also kept in the fleet's record, without any text of theirs.
// A repair puts back those that the ledger has lost, as when an older backup has been restored.

const TYPES = [
  "schedule.enabled",
  "schedule.disabled",
  "item.claimed",
  "item.released",
  "item.closed",
  "webhook.received",
  "webhook.dropped",
] as const;

export type Safeguard = Extract<FleetEvent, { type: (typeof TYPES)[number] }>;

export const safeguardsPath = (recordFolder: string) => join(recordFolder, "safeguards.jsonl");

/** Called after each commit. */
export function keepOutside(disk: Disk, recordFolder: string, { id, events }: Commit<FleetEvent>): void {
  append(
    disk,
    recordFolder,
    events.filter(isSafeguard).map((event) => lineOf(id, event)),
  );
  const configPath = events.findLast((event) => event.type === "fleet.configured")?.configPath;
  const record = configPath && readRecord(recordFolder);
  if (record && record.configPath !== configPath) bestEffort(() => writeRecord({ ...record, configPath }));
}

/** Gives a new record the head and the safeguards of the commits that were made before it existed. */
export function seedRecord(store: FleetStore): void {
  const { host, ledger, recordFolder } = store;
  if (!recordFolder || !store.stateIfReadable() || ledger.head.seq === 0) return;
  if (!host.disk.stat(outsideHeadPath(recordFolder))) markHead(host.disk, [outsideHeadPath(recordFolder)], ledger.head);
  if (host.disk.stat(safeguardsPath(recordFolder))) return;
  const found = ledger.find(TYPES.map(fleetKey.type), { oldestFirst: true });
  append(
    host.disk,
    recordFolder,
    Array.from(found, ({ commit, event }) => lineOf(commit.id, event as Safeguard)),
  );
}

/** The last word on each switch, item and delivery, where it is in none of these commits. */
export function lostSafeguards({ host, recordFolder }: FleetStore, commitIds: ReadonlySet<string>): Safeguard[] {
  const text = recordFolder ? (host.disk.readFile(safeguardsPath(recordFolder))?.toString() ?? "") : "";
  const last = new Map<string, { commit: string; event: Safeguard }>();
  for (const line of text.split("\n")) {
    const kept = parseObject(line) as { commit: string; event: Safeguard } | undefined;
    if (kept) last.set(subjectOf(kept.event), kept);
  }
  return [...last.values()].flatMap(({ commit, event }) => (commitIds.has(commit) ? [] : event));
}

export function isSafeguard(event: FleetEvent): event is Safeguard {
  return (TYPES as readonly string[]).includes(event.type);
}

function subjectOf(event: Safeguard): string {
  if ("itemId" in event) return JSON.stringify([event.itemId]);
  return JSON.stringify([event.agent, event.schedule, "deliveryId" in event ? event.deliveryId : undefined]);
}

/** It begins with a newline, so that a write which was cut short spoils no other. */
function lineOf(commit: string, event: Safeguard): string {
  return `\n${JSON.stringify({ commit, event: event.type === "webhook.received" ? { ...event, body: "" } : event })}`;
}

function append(disk: Disk, recordFolder: string, lines: string[]): void {
  if (lines.length === 0) return;
  bestEffort(() => {
    const file = disk.open(safeguardsPath(recordFolder), "create");
    try {
      file?.append(Buffer.from(lines.join("")));
    } finally {
      file?.close();
    }
  });
}
