import { DEFAULT_GRACE_MS } from "../commands/jobs.js";
import { isOver, nextRunAction } from "../commands/runs.js";
import type { Job } from "../projections/job.js";
import { defer, readWithDeferred } from "../state/deferred.js";
import type { FleetStore } from "../state/fleet-store.js";
import { Contained } from "./contained.js";

export function isOutputAtLimit(store: FleetStore, { start: { jobId, maxOutputBytes } }: Job): boolean {
  return maxOutputBytes !== undefined && store.folderOf(jobId).outputBytes >= maxOutputBytes;
}

/** Sends SIGTERM and then SIGKILL to a job's processes and container. `graceMs` is polled, since it can shrink. */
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
  const stopRequest = readWithDeferred(store).jobs.get(jobId)?.stop;
  const timeLeftMs = Date.parse(job.startedAt) + timeoutMs - store.host.clock.now();
  const next = nextRunAction(
    { state: "running", timeLeftMs, isOutputAtLimit: isOutputAtLimit(store, job) },
    stopRequest !== undefined,
  );
  if (next.action === "wait") return;
  const graceMs = stopRequest?.graceMs ?? DEFAULT_GRACE_MS;
  if (next.action === "stop") await defer(store, { kind: "stop_job", jobId, reason: next.limit, graceMs });
  await terminateJob(store, job, () => graceMs);
}
