import { asNumber, asObject, asText, type Json } from "../adapters/json-lines.js";
import { isSessionId } from "../adapters/transcripts/location.js";
import { type JobOutcome, type JobStarted, TRIGGERS, type Usage } from "../events/job.js";

/** One of herdctl's job files, in the ledger's terms. */
export interface HerdctlJob {
  startedAt: string;
  start: Pick<JobStarted, "jobId" | "agent" | "schedule" | "trigger" | "forkedFrom" | "session">;
  /** With its variables filled in, so it may hold secrets. */
  prompt?: string;
  outcome: JobOutcome;
  summary?: string;
}

/** Undefined if the record lacks a required field. */
export function readJob(jobId: string, record: Json): HerdctlJob | undefined {
  const [agent, startedAt] = [asText(record.agent), asTime(record.started_at)];
  if (!agent || !startedAt || !record.status) return undefined;
  const sessionId = isSessionId(record.session_id) ? record.session_id : undefined;
  const start = {
    jobId,
    agent,
    schedule: asText(record.schedule),
    trigger: TRIGGERS.find((trigger) => trigger === record.trigger_type) ?? "manual",
    forkedFrom: asText(record.forked_from),
    session: sessionId ? { id: sessionId } : undefined,
  };
  const endedAt = asTime(record.finished_at) ?? startedAt;
  const outcome = { ...endOf(record), endedAt, sessionId, usage: usageOf(asObject(record.usage)) };
  return { startedAt, start, outcome, prompt: asText(record.prompt), summary: asText(record.summary) };
}

export function asTime(value: unknown): string | undefined {
  const time = Date.parse(asText(value) ?? "");
  return Number.isNaN(time) ? undefined : new Date(time).toISOString();
}

function endOf({ status, exit_reason: reason }: Json): Pick<JobOutcome, "reason" | "error"> {
  if (status === "completed") return { reason: "success" };
  if (status === "cancelled") return { reason: "cancelled" };
  if (status === "pending") return { reason: "not_started", error: "herdctl recorded it and never ran it" };
  if (status !== "failed") return { reason: "lost", error: "herdctl stopped without recording its end" };
  return {
    reason: reason === "timeout" || reason === "max_turns" ? reason : "error",
    error: "It ran under herdctl, and its output has the cause",
  };
}

function usageOf(usage: Json | undefined): Usage | undefined {
  if (!usage) return undefined;
  const models = Object.entries(asObject(usage.per_model) ?? {}).map(([model, tokens]) => {
    const count = (kind: string) => asNumber(asObject(tokens)?.[`${kind}_tokens`]) ?? 0;
    return [
      model,
      {
        input: count("input"),
        output: count("output"),
        cacheRead: count("cache_read_input"),
        cacheWrite: count("cache_creation_input"),
      },
    ];
  });
  const turns = asNumber(usage.num_turns);
  return {
    models: Object.fromEntries(models),
    costUsd: asNumber(usage.total_cost_usd),
    turns: turns && Math.round(turns),
  };
}
