import type { StopJob } from "../commands/deferrable.js";
import { DEFAULT_GRACE_MS } from "../commands/jobs.js";
import { isOver } from "../commands/runs.js";
import type { Job } from "../projections/job.js";
import { defer, readWithDeferred } from "../state/deferred.js";
import type { FleetStore } from "../state/fleet-store.js";
import { Contained } from "./contained.js";

/** The stop that a running job is due, if it is past its timeout or has printed too much. */
export function stopForLimit(store: FleetStore, job: Job, timeLeftMs: number): StopJob | undefined {
  const reason = timeLeftMs <= 0 ? "timeout" : isOutputAtLimit(store, job) ? "max_output" : undefined;
  return reason && { jobId: job.start.jobId, reason, graceMs: DEFAULT_GRACE_MS };
}

export function isOutputAtLimit(store: FleetStore, { start: { jobId, maxOutputBytes } }: Job): boolean {
  return maxOutputBytes !== undefined && store.folderOf(jobId).outputBytes >= maxOutputBytes;
}

/** SIGTERM to all of a job's processes and its container, and then SIGKILL. `graceMs` is asked again and again. */
export async function terminateJob(
  store: FleetStore,
  job: Job,
  graceMs: () => number,
  contained = job.start.container && new Contained(store, job.start, job.start.container),
): Promise<"graceful" | "forced"> {
  const { clock } = store.host;
  const began = clock.monotonic();
  const own = await store.runOf(job).terminate(graceMs);
  return (await contained?.stop(() => began + graceMs() - clock.monotonic())) === "forced" ? "forced" : own;
}

/** For a job that has no watcher, and cannot be given one while the disk is full. */
export async function enforceLimitsUnwatched(store: FleetStore, job: Job): Promise<void> {
  const { jobId, process, container, timeoutMs = Number.POSITIVE_INFINITY } = job.start;
  if (job.end || !process || (!container && isOver(store.runOf(job).inspect()))) return;
  const asked = readWithDeferred(store).jobs.get(jobId)?.stop;
  const stop = asked ?? stopForLimit(store, job, Date.parse(job.startedAt) + timeoutMs - store.host.clock.now());
  if (!stop) return;
  if (!asked) await defer(store, { kind: "stop_job", ...stop });
  await terminateJob(store, job, () => stop.graceMs);
}
