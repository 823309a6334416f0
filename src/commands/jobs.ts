import { ConcurrencyLimitError } from "../errors/fleet.js";
import { isoTime } from "../events/commit.js";
import type { FleetEvent } from "../events/fleet.js";
import type { JobEnded, JobOutcome, JobStarted, JobStopRequested } from "../events/job.js";
import { isSameProcess, type ProcessIdentity } from "../events/process-identity.js";
import type { FleetState } from "../projections/fleet.js";
import { isStillDue, type Occurrence } from "./schedules.js";
import { isSupervising } from "./supervisor.js";

export interface StartJob {
  job: Omit<JobStarted, "type" | "bypassedLimit">;
  maxConcurrent: number;
  bypassLimit?: boolean;
  /** Present when the scheduler asks. */
  occurrence?: Occurrence;
  /** Why the program cannot be run. The attempt is then recorded as a job that failed at once. */
  obstacle?: string;
}

/** No events means that the scheduler's occurrence is no longer due. */
export function startJob(state: FleetState, command: StartJob, now: number): FleetEvent[] {
  const { job, occurrence, obstacle } = command;
  const { jobId, agent, schedule = "" } = job;
  const events: FleetEvent[] = [];
  if (occurrence) {
    if (!isSupervising(state, job.watcher) || !isStillDue(state, agent, schedule, occurrence)) return [];
    const { dueAt, missed } = occurrence;
    events.push({ type: "schedule.fired", agent, schedule, jobId, dueAt: isoTime(dueAt), missed });
  }
  const bypassedLimit = checkCapacity(state, agent, command) === "bypassed" || undefined;
  events.push({ type: "job.started", ...job, bypassedLimit });
  if (obstacle) events.push(ended(job, { reason: "not_started", endedAt: isoTime(now), error: obstacle }));
  return events;
}

export function checkCapacity(
  state: FleetState,
  agent: string,
  { maxConcurrent, bypassLimit }: Pick<StartJob, "maxConcurrent" | "bypassLimit">,
): "free" | "bypassed" {
  const running = state.agents.get(agent)?.running.length ?? 0;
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
  const job = state.jobs.get(jobId);
  if (!job || !isSameProcess(job.watcher, from) || isSameProcess(from, to)) return [];
  return [{ type: "job.adopted", ...about(job.start), watcher: to }];
}

export function endJob(
  state: FleetState,
  { jobId, watcher, outcome }: { jobId: string; watcher: ProcessIdentity; outcome: JobOutcome },
): FleetEvent[] {
  const job = state.jobs.get(jobId);
  return job && isSameProcess(job.watcher, watcher) ? [ended(job.start, outcome)] : [];
}

export function ended(start: AboutJob, outcome: JobOutcome): JobEnded {
  const status = outcome.reason === "success" ? "completed" : outcome.reason === "cancelled" ? "cancelled" : "failed";
  return { type: "job.ended", ...about(start), status, ...outcome };
}

type AboutJob = Pick<JobStarted, "jobId" | "agent" | "cwd">;

function about({ jobId, agent, cwd }: AboutJob): AboutJob {
  return { jobId, agent, cwd };
}
