import { isoTime } from "../events/commit.js";
import type { FleetEvent, FleetEventOf } from "../events/fleet.js";
import type { JobEnded, JobOutcome, JobStarted } from "../events/job.js";
import type { Backoff } from "../events/outline.js";
import type { FleetState } from "../projections/fleet-state.js";
import { firingOf, isFirstAttempt, isManual, itemIdsOf, neverRan } from "../projections/job.js";
import { retryOfJob } from "../projections/queue.js";

type Start = Omit<JobStarted, "type">;
type AboutJob = Pick<JobStarted, "jobId" | "agent" | "cwd">;

export const DEFAULT_BACKOFF: Backoff = { after: 3, delayMs: 300_000, maxDelayMs: 6 * 3_600_000 };

export function about({ jobId, agent, cwd }: AboutJob): AboutJob {
  return { jobId, agent, cwd };
}

export function ended(start: AboutJob, outcome: JobOutcome): JobEnded {
  const status = outcome.reason === "success" ? "completed" : outcome.reason === "cancelled" ? "cancelled" : "failed";
  return { type: "job.ended", ...about(start), status, ...outcome };
}

/** A job's end and its consequences, in one commit so that no crash separates them. `endedAt` defaults to now. */
export function ending(
  state: FleetState,
  start: Start,
  outcome: JobOutcome | Omit<JobOutcome, "endedAt">,
  now: number,
): FleetEvent[] {
  const end = ended(start, "endedAt" in outcome ? outcome : { ...outcome, endedAt: isoTime(now) });
  const job = state.jobs.get(start.jobId);
  const didNotRun = job ? neverRan(job, outcome.reason) : outcome.reason === "not_started";
  // A job that ends in the commit that starts it has claimed no item.
  const freed = job && didNotRun ? itemIdsOf(start).filter((itemId) => !start.spentItems?.includes(itemId)) : [];
  const isOfferedAgain = end.wasInterrupted && !job?.stop;
  const followUp = end.wasInterrupted
    ? isOfferedAgain && planRepeat(start, now)
    : end.status === "failed" && (planRetry(state, start, end, now) ?? backOff(state, start, now));
  return [
    end,
    ...freed.map((itemId): FleetEvent => ({ type: "item.released", ...about(start), itemId, reason: "never_started" })),
    ...(didNotRun && !isOfferedAgain ? freeDelivery(start) : []),
    ...(followUp ? [followUp] : []),
  ];
}

/**
 * Repeats the attempt of a job whose start was interrupted. A delivery is instead requeued by the job's end event.
 * A first manual job is repeated only if a worker was interrupted, and not if its own waiting caller was.
 */
function planRepeat(start: Start, now: number): FleetEventOf<"retry.planned"> | undefined {
  const wasStartedByCaller = isManual(start) && start.trigger !== "retry" && !start.remote;
  if (start.deliveryId !== undefined || wasStartedByCaller) return undefined;
  const attempt = start.retry?.attempt ?? 1;
  return { type: "retry.planned", ...about(start), dueAt: isoTime(now), attempt, schedule: firingOf(start) };
}

/** The delivery's job never ran, so its sender may deliver it again. */
function freeDelivery({ jobId, agent, schedule = "", deliveryId }: Start): FleetEvent[] {
  if (deliveryId === undefined) return [];
  return [{ type: "webhook.dropped", agent, schedule, deliveryId, detail: `its job ${jobId} never ran` }];
}

/** Whether the same job may well succeed later. A lost one never counts: it may have done its work. */
function isTransient({ reason, apiError, exitCode = 0 }: JobEnded, exitCodes: number[] = []): boolean {
  if (reason !== "error") return false;
  const { kind = "", status = 0 } = apiError ?? {};
  return (
    ["rate_limit", "overloaded", "server_error"].includes(kind) ||
    status === 429 ||
    status >= 500 ||
    exitCodes.includes(exitCode)
  );
}

function planRetry(
  state: FleetState,
  start: Start,
  end: JobEnded,
  now: number,
): FleetEventOf<"retry.planned"> | undefined {
  const { retry, jobId } = start;
  if (!retry || retry.attempt >= retry.maxAttempts || !isTransient(end, retry.exitCodes) || state.jobs.get(jobId)?.stop)
    return undefined;
  // Jitter spreads the retries after a shared rate limit. Commands must be deterministic, so it comes from the job id.
  const jitter = 1 + (Number.parseInt(jobId.slice(-2), 36) / 36 ** 2 || 0) / 4;
  const dueAt = isoTime(now + Math.round(doubled(retry, retry.attempt - 1) * jitter));
  return { type: "retry.planned", ...about(start), dueAt, attempt: retry.attempt + 1, schedule: firingOf(start) };
}

function backOff(state: FleetState, start: Start, now: number): FleetEventOf<"schedule.backed_off"> | undefined {
  const [known, schedule] = [state.agents.get(start.agent), firingOf(start)];
  const policy = known?.outline?.backoff ?? DEFAULT_BACKOFF;
  if (schedule === undefined || !policy) return undefined;
  const failures = (known?.schedules.get(schedule)?.failures ?? 0) + (isFirstAttempt(start) ? 1 : 0);
  if (failures < policy.after) return undefined;
  return {
    type: "schedule.backed_off",
    agent: start.agent,
    schedule,
    failures,
    until: isoTime(now + doubled(policy, failures - policy.after)),
  };
}

function doubled({ delayMs, maxDelayMs }: Pick<Backoff, "delayMs" | "maxDelayMs">, times: number): number {
  return Math.min(delayMs * 2 ** times, Math.max(delayMs, maxDelayMs));
}

export function dropRetry(state: FleetState, jobId: string, detail: string): FleetEvent[] {
  const planned = retryOfJob(state, jobId);
  return planned ? [{ type: "retry.dropped", ...about(planned), detail }] : [];
}
