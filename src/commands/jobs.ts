import { ConcurrencyLimitError } from "../errors/fleet.js";
import { WorkItemTakenError } from "../errors/work.js";
import { isoTime } from "../events/commit.js";
import type { FleetEvent, FleetEventOf } from "../events/fleet.js";
import type { JobOutcome, JobStarted, JobStopRequested } from "../events/job.js";
import { isSameProcess, type ProcessIdentity } from "../events/process-identity.js";
import type { FleetState } from "../projections/fleet-state.js";
import { isSameDelivery } from "../projections/inbox.js";
import type { Job } from "../projections/job.js";
import { awaitsWatcher, itemIdsOf } from "../projections/job.js";
import { jobsInSlots, watchedJob } from "../projections/running-jobs.js";
import type { Budgets } from "./budget.js";
import { AllowanceChanged, allowanceOf, refuseIfSpent } from "./budget.js";
import { about, ending } from "./endings.js";
import { isStillDue, type Occurrence } from "./schedules.js";
import { isSupervising } from "./supervisor.js";

/** The time between SIGTERM and SIGKILL, where nobody has named one. */
export const DEFAULT_GRACE_MS = 10_000;

export interface StartJob {
  job: Omit<JobStarted, "type" | "bypassedLimit">;
  maxConcurrent: number;
  bypassLimit?: boolean;
  budgets?: Budgets;
  /** Present when the scheduler asks. */
  occurrence?: Occurrence;
  /** Why the program cannot be run. The attempt is then recorded as a job that failed at once. */
  obstacle?: string;
}

/** No events means that the occurrence, the retry or the webhook's request is no longer due. */
export function startJob(state: FleetState, command: StartJob, now: number): FleetEvent[] {
  const { job, occurrence, obstacle, budgets } = command;
  const { jobId, agent, schedule = "" } = job;
  const events: FleetEvent[] = [];
  if (occurrence) {
    if (!isSupervising(state, job.watcher) || !isStillDue(state, agent, schedule, occurrence, now)) return [];
    const { dueAt, missed } = occurrence;
    events.push({ type: "schedule.fired", agent, schedule, jobId, dueAt: isoTime(dueAt), missed });
  }
  const retried = state.retries?.find((retry) => retry.jobId === job.retryOf);
  if (job.retryOf && !retried) return [];
  if (retried) events.push({ type: "retry.started", ...about(retried), nextJobId: jobId });
  if (job.deliveryId !== undefined && !state.inbox?.some((waiting) => isSameDelivery(waiting, job))) return [];

  const itemIds = itemIdsOf(job);
  refuseIfHeld(state, itemIds);
  if (budgets) refuseIfSpent(state, agent, budgets, now);
  if (budgets && job.budget && job.budget.capUsd !== allowanceOf(state, agent, budgets, now)?.capUsd)
    throw new AllowanceChanged();
  const bypassedLimit = checkCapacity(state, agent, command) === "bypassed" || undefined;
  events.push({ type: "job.started", ...job, bypassedLimit });
  if (obstacle) return [...events, ...ending(state, job, { reason: "not_started", error: obstacle }, now)];
  return [...events, ...itemIds.map((itemId): FleetEvent => ({ type: "item.claimed", ...about(job), itemId }))];
}

function refuseIfHeld(state: FleetState, itemIds: string[]): void {
  for (const { start } of itemIds.length > 0 ? state.jobs.values() : []) {
    const held = itemIdsOf(start).find((itemId) => itemIds.includes(itemId));
    if (held !== undefined) throw new WorkItemTakenError(held, start.jobId);
  }
}

export function checkCapacity(
  state: FleetState,
  agent: string,
  { maxConcurrent, bypassLimit }: Pick<StartJob, "maxConcurrent" | "bypassLimit">,
): "free" | "bypassed" {
  const running = jobsInSlots(state, agent).length;
  if (running < maxConcurrent) return "free";
  if (bypassLimit) return "bypassed";
  throw new ConcurrencyLimitError(agent, running, maxConcurrent);
}

/** The first request sets the reason. A later one can only shorten the wait for SIGKILL. */
export function requestStop(
  state: FleetState,
  { jobId, reason, graceMs }: Pick<JobStopRequested, "jobId" | "reason" | "graceMs">,
): FleetEvent[] {
  const job = state.jobs.get(jobId);
  if (!job || (job.stop && job.stop.graceMs <= graceMs)) return [];
  return [{ type: "job.stop_requested", ...about(job.start), reason: job.stop?.reason ?? reason, graceMs }];
}

/** Takes effect only while `from` is still the watcher, so that two adopters cannot both win. */
export function changeWatcher(
  state: FleetState,
  { jobId, from, to }: { jobId: string; from: ProcessIdentity; to: ProcessIdentity },
): FleetEvent[] {
  const job = watchedJob(state, jobId);
  if (!job || !isSameProcess(job.watcher, from) || (isSameProcess(from, to) && !awaitsWatcher(job))) return [];
  return [{ type: "job.adopted", ...about(job.start), watcher: to }];
}

export function endJob(
  state: FleetState,
  { jobId, watcher, outcome }: { jobId: string; watcher: ProcessIdentity; outcome: JobOutcome },
  now: number,
): FleetEvent[] {
  const job = state.jobs.get(jobId);
  return job && isSameProcess(job.watcher, watcher) ? ending(state, job.start, outcome, now) : [];
}

/** Takes effect only while the job's watcher and hooks are as they were seen, so that no hook is started twice. */
export function advanceHooks(
  state: FleetState,
  seen: Job,
  event: FleetEventOf<"hook.started" | "hook.ended">,
): FleetEvent[] {
  const job = watchedJob(state, event.jobId);
  const isAsSeen = job && isSameProcess(job.watcher, seen.watcher) && job.hooks?.at(-1) === seen.hooks?.at(-1);
  return isAsSeen ? [event] : [];
}
