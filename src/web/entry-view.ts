import { asText } from "../adapters/json-lines.js";
import { describeEntry, gravityOf } from "../audit/history/describe.js";
import type { Entry } from "../audit/ledgers.js";

export type EntryView = ReturnType<typeof entryView>;

export function entryView(entry: Entry) {
  const { ledger, commit, event } = entry;
  const { jobId, eventId, agent } = event as { jobId?: string; eventId?: string; agent?: unknown };
  const about = { jobId, eventId, agent: asText(agent) };
  return {
    ledger,
    seq: commit.seq,
    at: commit.at,
    type: event.type,
    text: describeEntry(entry),
    gravity: gravityOf(entry),
    ...about,
  };
}
