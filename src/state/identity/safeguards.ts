import { join } from "node:path";
import type { Commit } from "../../events/commit.js";
import type { FleetEvent } from "../../events/fleet.js";
import { bestEffort } from "../../store/cache-file.js";
import type { Disk } from "../../store/disk.js";
import { readRecord, writeRecord } from "./records.js";

// Safeguards are the events that stop work from being repeated. The fleet's record has a copy, without request bodies.
// A repair puts back those that the ledger has lost, as when an older backup has been restored.

export const SAFEGUARD_TYPES = [
  "schedule.enabled",
  "schedule.disabled",
  "item.claimed",
  "item.released",
  "item.closed",
  "webhook.received",
  "webhook.dropped",
] as const;

export type Safeguard = Extract<FleetEvent, { type: (typeof SAFEGUARD_TYPES)[number] }>;

export const safeguardsPath = (recordFolder: string) => join(recordFolder, "safeguards.jsonl");

/** Called after each commit. */
export function keepOutside(disk: Disk, recordFolder: string, { id, events }: Commit<FleetEvent>): void {
  appendSafeguards(
    disk,
    recordFolder,
    events.filter(isSafeguard).map((event) => safeguardLine(id, event)),
  );
  const configPath = events.findLast((event) => event.type === "fleet.configured")?.configPath;
  const record = configPath && readRecord(recordFolder);
  if (record && record.configPath !== configPath) bestEffort(() => writeRecord({ ...record, configPath }));
}

export function isSafeguard(event: FleetEvent): event is Safeguard {
  return (SAFEGUARD_TYPES as readonly string[]).includes(event.type);
}

/** The line begins with a newline, so that an interrupted write cannot corrupt the next line. */
export function safeguardLine(commit: string, event: Safeguard): string {
  return `\n${JSON.stringify({ commit, event: event.type === "webhook.received" ? { ...event, body: "" } : event })}`;
}

export function appendSafeguards(disk: Disk, recordFolder: string, lines: string[]): void {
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
