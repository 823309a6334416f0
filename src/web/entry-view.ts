import { asText } from "../adapters/json-lines.js";
import type { DescribedEntry } from "../audit/history/describe.js";

export type EntryView = ReturnType<typeof entryView>;

export function entryView({ ledger, commit, event, text, severity }: DescribedEntry) {
  const { jobId, eventId, agent } = event as { jobId?: string; eventId?: string; agent?: unknown };
  return {
    ledger,
    seq: commit.seq,
    at: commit.at,
    type: event.type,
    text,
    severity,
    jobId,
    eventId,
    agent: asText(agent),
  };
}
