import { FleetManagerShutdownError } from "../errors/fleet.js";
import { cancelJob } from "../jobs/cancel.js";
import type { Fleet } from "../jobs/fleet.js";
import { phaseOf } from "../jobs/phase.js";
import type { Job } from "../projections/job.js";

/** What a stop does with the jobs that are running. */
export interface WindDown {
  waitForJobs: boolean;
  timeoutMs: number;
  cancelOnTimeout: boolean;
  graceMs: number;
  /** Also the jobs that other processes started and watch, such as the dashboard. */
  allJobs: boolean;
  /** Only the supervisor is responsible for the jobs on workers. */
  isSupervisor(): boolean;
  warn(message: string): void;
}

/** Remote jobs that are queued or unreachable are left as they are, for the fleet's next start. */
export async function windDown(fleet: Fleet, terms: WindDown): Promise<void> {
  const { store, watcher } = fleet;
  const { timeoutMs, graceMs } = terms;
  const { clock } = store.host;
  await fleet.startsUnderWay();
  if (!terms.waitForJobs) return watcher.handOver();

  const isOnWorker = (job: Job) => terms.isSupervisor() && phaseOf(store, job) === "running" && !job.start.process;
  const isOwn = (job: Job) => job.start.process !== undefined && watcher.isWatching(job.start.jobId);
  const isElsewhere = (job: Job) =>
    isOnWorker(job) || (terms.allJobs && job.start.process !== undefined && !job.end && !isOwn(job));
  const running = (isWanted: (job: Job) => boolean) => [...store.ledger.read().jobs.values()].filter(isWanted);
  const deadline = clock.monotonic() + timeoutMs;
  const leftMs = () => Math.max(0, deadline - clock.monotonic());
  // More jobs can start meanwhile, as when a hook triggers the next agent. They get the time that is left.
  do {
    const awaited = running(isElsewhere);
    await Promise.all(awaited.map(({ start }) => watcher.waitUntil(start.jobId, (job) => !isElsewhere(job), leftMs())));
    // The hooks of a worker's job have no watcher yet.
    if (awaited.length > 0) await watcher.adoptOrphans();
    const isDrained = await watcher.drain(leftMs());
    // On a full disk, jobs that are over still need a watcher to record that.
    if (isDrained && running(isElsewhere).length === 0) return watcher.handOver();
  } while (leftMs() > 0);

  const left = running((job) => isOwn(job) || isElsewhere(job));
  if (left.length > 0 && !terms.cancelOnTimeout) {
    const jobIds = left.map(({ start }) => start.jobId).join(", ");
    const message = `Stopping timed out after ${timeoutMs} ms. These jobs are still running: ${jobIds}.`;
    throw new FleetManagerShutdownError(message, { timedOut: true });
  }
  const cancel = (job: Job) => {
    const isReachable = isOwn(job);
    const cancelled = cancelJob(store, watcher, { jobId: job.start.jobId, graceMs, sparesHooks: true });
    // The stop request stays in the ledger, so a worker that does not answer gets it when the fleet next runs.
    return isReachable ? cancelled : cancelled.catch((error: Error) => terms.warn(error.message));
  };
  await Promise.all(left.map(cancel));
  await watcher.handOver();
}
