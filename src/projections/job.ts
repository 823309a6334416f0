import type { FleetEvent } from "../events/fleet.js";
import type { JobEnded, JobStarted, JobStatus, JobStopRequested } from "../events/job.js";
import type { ProcessIdentity } from "../events/process-identity.js";

/** All that the ledger says of one job. Never changed in place, so a holder keeps a consistent view. */
export interface Job {
  readonly start: JobStarted;
  readonly startedAt: string;
  /** The `seq` of the commit that started it, with a fraction where one commit imported several. */
  readonly seq: number;
  readonly watcher: ProcessIdentity;
  readonly adoptedAt?: string;
  readonly stop?: JobStopRequested;
  readonly end?: JobEnded;
}

export function evolveJob(
  job: Job | undefined,
  event: FleetEvent,
  commit: { seq: number; at: string },
): Job | undefined {
  if (event.type === "job.started") {
    const { startedAt = commit.at, nth = 0 } = event.imported ?? {};
    return job ?? { start: event, startedAt, seq: commit.seq + nth / 1000, watcher: event.watcher };
  }
  if (!job || job.end) return job;
  const { start, startedAt, seq, watcher, stop } = job;
  switch (event.type) {
    case "job.adopted":
      return { ...job, watcher: event.watcher, adoptedAt: commit.at };
    case "job.stop_requested":
      return { ...job, stop: event };
    case "job.ended":
      return { start, startedAt, seq, watcher, stop, end: event };
    default:
      return job;
  }
}

export function statusOf(job: Job): JobStatus {
  return job.end?.status ?? "running";
}

export function durationMsOf(job: Job): number | undefined {
  return job.end && Math.max(0, Date.parse(job.end.endedAt) - Date.parse(job.startedAt));
}
