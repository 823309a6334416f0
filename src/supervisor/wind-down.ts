import { FleetManagerShutdownError } from "../errors/fleet.js";
import { cancelJob } from "../jobs/cancel.js";
import type { Fleet } from "../jobs/fleet.js";
import { remoteStateOf } from "../jobs/phase.js";
import type { Job } from "../projections/job.js";

/** What a stop does with the jobs that are running. */
export interface WindDown {
  waitForJobs: boolean;
  timeoutMs: number;
  cancelOnTimeout: boolean;
  graceMs: number;
  /** Only the supervisor answers for the jobs on workers. */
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

  const isOnWorker = (job: Job) => terms.isSupervisor() && remoteStateOf(store, job) === "running";
  const running = (isWanted: (job: Job) => boolean) =>
    [...store.ledger.read().jobs.values()].filter(isWanted).map(({ start }) => start.jobId);
  const deadline = clock.monotonic() + timeoutMs;
  const awaited = running(isOnWorker);
  await Promise.all(awaited.map((jobId) => watcher.waitUntil(jobId, (job) => !isOnWorker(job), timeoutMs)));
  // Their hooks have no watcher yet.
  if (awaited.length > 0) await watcher.adoptOrphans();
  const isDrained = await watcher.drain(Math.max(0, deadline - clock.monotonic()));
  const onWorkers = running(isOnWorker);
  // On a full disk, jobs that are over still need a watcher to record that.
  if (isDrained && onWorkers.length === 0) return watcher.handOver();

  const watched = new Set(watcher.jobIds);
  const here = running(({ start }) => !start.remote && watched.has(start.jobId));
  const jobIds = [...here, ...onWorkers];
  if (jobIds.length > 0 && !terms.cancelOnTimeout) {
    const message = `Stopping timed out after ${timeoutMs} ms. These jobs are still running: ${jobIds.join(", ")}.`;
    throw new FleetManagerShutdownError(message, { timedOut: true });
  }
  const cancel = (jobId: string) => cancelJob(store, watcher, { jobId, graceMs });
  await Promise.all([
    ...here.map(cancel),
    // A worker that does not answer is told when the fleet next runs.
    ...onWorkers.map((jobId) => cancel(jobId).catch((error: Error) => terms.warn(error.message))),
  ]);
  // Hooks are never cut short.
  await watcher.handOver();
}
