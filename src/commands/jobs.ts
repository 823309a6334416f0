import { WorkItemTakenError } from "../errors/work.js";
import { isoTime } from "../events/commit.js";
import type { FleetEvent, FleetEventOf } from "../events/fleet.js";
import type { JobOutcome, JobStarted, JobStopRequested } from "../events/job.js";
import { isSameProcess, type ProcessIdentity } from "../events/process-identity.js";
import type { FleetState } from "../projections/fleet-state.js";
import type { Job } from "../projections/job.js";
import { awaitsWatcher, itemIdsOf, needsWorkspace } from "../projections/job.js";
import { watchedJob } from "../projections/running-jobs.js";
import type { OwnLimits, StartRequest } from "./admission.js";
import { admit, limitsOf } from "./admission.js";
import { allowanceOf } from "./budget.js";
import { about, ending } from "./endings.js";
import { isSupervising } from "./supervisor.js";

/** The default time between SIGTERM and SIGKILL. */
export const DEFAULT_GRACE_MS = 10_000;

export interface StartJob {
  request: StartRequest;
  job: Omit<JobStarted, "type" | "bypassedLimit">;
  ownLimits?: OwnLimits;
  /** Why the program cannot be run. The attempt is then recorded as a job that failed at once. */
  obstacle?: string;
}

/** The inputs of a job's plan changed before its start was recorded, so the job must be planned again. */
export class PlanOutdated extends Error {}

/** Throws if the agent has no slot or budget. No events means that the request is not due, or no longer is. */
export function startJob(
  state: FleetState,
  { request, job, ownLimits, obstacle }: StartJob,
  now: number,
): FleetEvent[] {
  const admission = admit(state, request, now, ownLimits);
  if (request.kind === "schedule" && (admission.verdict !== "start" || !isSupervising(state, job.watcher))) return [];
  if (admission.verdict === "wait" && admission.toError) throw admission.toError();
  if (admission.verdict !== "start") return [];

  const itemIds = itemIdsOf(job);
  refuseIfHeld(state, itemIds);
  if (job.budget && request.kind !== "granted") {
    // Its program was given an allowance when it was spawned, and other jobs may have ended or started since.
    const allowance = allowanceOf(state, job.agent, limitsOf(state, job.agent, ownLimits).budgets, now);
    if (job.budget.capUsd !== allowance?.capUsd) throw new PlanOutdated();
  }
  const events: FleetEvent[] = [
    ...takeRequest(request, job.jobId),
    { type: "job.started", ...job, bypassedLimit: admission.bypassesLimit },
  ];
  if (obstacle) return [...events, ...ending(state, job, { reason: "not_started", error: obstacle }, now)];
  return [...events, ...itemIds.map((itemId): FleetEvent => ({ type: "item.claimed", ...about(job), itemId }))];
}

/** The events that mark the start request as handled. A delivery needs none, since the job's start does that. */
function takeRequest(request: StartRequest, jobId: string): FleetEvent[] {
  if (request.kind === "retry") return [{ type: "retry.started", ...about(request), nextJobId: jobId }];
  if (request.kind !== "schedule" || !request.occurrence) return [];
  const { agent, schedule, occurrence } = request;
  const { dueAt, missed } = occurrence;
  return [{ type: "schedule.fired", agent, schedule, jobId, dueAt: isoTime(dueAt), missed }];
}

function refuseIfHeld(state: FleetState, itemIds: string[]): void {
  for (const { start } of itemIds.length > 0 ? state.jobs.values() : []) {
    const held = itemIdsOf(start).find((itemId) => itemIds.includes(itemId));
    if (held !== undefined) throw new WorkItemTakenError(held, start.jobId);
  }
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

/** Stops the shell hooks of a job that has ended. Its notifications and label changes still run. */
export function requestHookStop(
  state: FleetState,
  { jobId, graceMs }: Pick<JobStopRequested, "jobId" | "graceMs">,
): FleetEvent[] {
  const job = watchedJob(state, jobId);
  if (!job?.end || !needsWorkspace(job) || (job.hookStop && job.hookStop.graceMs <= graceMs)) return [];
  return [{ type: "job.stop_requested", ...about(job.start), reason: "cancelled", graceMs }];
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
  const isAsSeen =
    job &&
    isSameProcess(job.watcher, seen.watcher) &&
    job.hooks?.at(-1) === seen.hooks?.at(-1) &&
    job.hookStop === seen.hookStop;
  return isAsSeen ? [event] : [];
}
