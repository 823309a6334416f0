import { declareLost, withdrawJob } from "../commands/cluster.js";
import { ending } from "../commands/endings.js";
import { changeWatcher } from "../commands/jobs.js";
import { isDiskFull } from "../errors/disk.js";
import { JobCancelError } from "../errors/fleet.js";
import { isoTime } from "../events/commit.js";
import type { Job } from "../projections/job.js";
import { commitOrDefer } from "../state/deferred.js";
import { refuseIfNearlyFull } from "../state/disk-room.js";
import type { FleetStore } from "../state/fleet-store.js";
import { requireJob } from "../state/job-history.js";
import { cancelHooks, FINAL_WAIT_MS, WATCHER_WAIT_MS } from "./cancel-hooks.js";
import { terminateJob } from "./limits.js";
import { remoteStateOf } from "./phase.js";
import type { Watcher } from "./watcher.js";

export interface CancelJobResult {
  jobId: string;
  success: boolean;
  terminationType: "graceful" | "forced" | "already_stopped";
  canceledAt: string;
  /** The titles of the shell hooks that were stopped or kept from running, where the job's program had already ended. */
  cancelledHooks?: string[];
  /** The disk is full. The job has been stopped, and that is recorded once there is room. */
  unrecorded?: true;
}

type Termination = CancelJobResult["terminationType"];

export interface Cancellation {
  jobId: string;
  graceMs: number;
  /** Records a job whose processes cannot be seen from here as lost. */
  abandonUnseen?: boolean;
  /** Leaves the shell hooks alone, where the job's program has already ended. */
  sparesHooks?: boolean;
}

/**
 * Requests the stop through the ledger, so it works for a job of any process. Resolves when the job has ended.
 * A planned retry is dropped. If a retry has already started, that job is cancelled instead.
 * If the job's program has already ended, its shell hooks are stopped.
 */
export async function cancelJob(store: FleetStore, watcher: Watcher, asked: Cancellation): Promise<CancelJobResult> {
  const request = { ...asked, graceMs: Math.min(asked.graceMs, Number.MAX_SAFE_INTEGER) };
  const { jobId, graceMs } = request;
  const wasRunning = !requireJob(store, jobId).end;
  const result = await cancelProgram(store, watcher, request, wasRunning);
  if (result.terminationType !== "already_stopped" || request.sparesHooks) return result;
  // If this request declared the job lost, its hooks must still run.
  if (wasRunning && requireJob(store, result.jobId).end?.reason === "lost") return result;
  return { ...result, ...(await cancelHooks(store, watcher, { jobId: result.jobId, graceMs }, wasRunning)) };
}

async function cancelProgram(
  store: FleetStore,
  watcher: Watcher,
  request: Cancellation,
  wasRunning: boolean,
): Promise<CancelJobResult> {
  const { jobId, graceMs } = request;
  try {
    if (await commitOrDefer(store, { kind: "stop_job", jobId, reason: "cancelled", graceMs }))
      return await awaitCancelled(store, watcher, request, wasRunning);
  } catch (error) {
    if (!isDiskFull(error)) throw error;
  }
  return { ...resultOf(store, jobId, await stopUnrecorded(store, request)), unrecorded: true };
}

async function awaitCancelled(
  store: FleetStore,
  watcher: Watcher,
  request: Cancellation,
  wasRunning: boolean,
): Promise<CancelJobResult> {
  const { jobId, graceMs } = request;
  const { retry } = requireJob(store, jobId);
  if (retry?.type === "retry.started") return cancelJob(store, watcher, { ...request, jobId: retry.nextJobId });
  if (requireJob(store, jobId).start.remote) {
    await stopOnWorker(store, watcher, request);
    await watcher.adoptOrphans();
  }
  let job = await watcher.waitForEnd(jobId, graceMs + WATCHER_WAIT_MS);
  // The stop request may have been the last commit that fitted on the disk.
  if (!job.end) refuseIfNearlyFull(store);
  if (!job.end && store.runOf(job).inspect().state === "unknown") {
    await declareUnseenLost(store, job, request);
    watcher.watch(jobId);
  } else if (!job.end) {
    // Its watcher is alive but not acting, as after Ctrl-Z.
    await watcher.adopt([job]);
  }
  job = await watcher.waitForEnd(jobId, graceMs + FINAL_WAIT_MS);
  if (!job.end) throw new JobCancelError(jobId, "timeout", { message: `Job ${jobId} is still running after SIGKILL.` });
  return resultOf(store, jobId, (wasRunning && job.end.termination) || "already_stopped");
}

/** No watcher can learn of the request from the ledger, so this process stops the job itself. */
async function stopUnrecorded(store: FleetStore, { jobId, graceMs }: Cancellation): Promise<Termination> {
  const job = requireJob(store, jobId);
  if (job.end) return "already_stopped";
  const state = job.start.process ? store.runOf(job).inspect().state : "unknown";
  if (state === "unknown") {
    const message = `The disk is full, and ${jobId} cannot be reached from here. It is stopped once there is room.`;
    throw new JobCancelError(jobId, "process_error", { message });
  }
  const hasEnded = !job.stop && !job.start.container && state === "exited";
  return hasEnded ? "already_stopped" : terminateJob(store, job, () => graceMs);
}

function resultOf({ host }: FleetStore, jobId: string, terminationType: Termination): CancelJobResult {
  return { jobId, success: true, terminationType, canceledAt: isoTime(host.clock.now()) };
}

/** The stop request stays in the ledger, and reaches the job when its worker next makes contact. */
async function stopOnWorker(
  store: FleetStore,
  watcher: Watcher,
  { jobId, graceMs, abandonUnseen }: Cancellation,
): Promise<void> {
  await store.commitIfAny((state, now) => withdrawJob(state, jobId, now));
  const isEndedOrUnreachable = (job: Job) => job.end !== undefined || remoteStateOf(store, job) === "unreachable";
  const { end, assignment } = await watcher.waitUntil(jobId, isEndedOrUnreachable, graceMs + FINAL_WAIT_MS);
  if (end) return;
  const worker = assignment?.worker ?? "";
  if (!abandonUnseen) {
    const message =
      `Job ${jobId} is on the worker ${worker}, which has not said that it has ended. It is stopped when they are next in touch. ` +
      "If the worker is gone, `herdbook cancel --force` records the job as lost.";
    throw new JobCancelError(jobId, "timeout", { message });
  }
  await store.ledger.commit((state, now) => {
    const job = state.jobs.get(jobId);
    return job ? declareLost(state, job, now) : [];
  });
}

async function declareUnseenLost(store: FleetStore, job: Job, { jobId, abandonUnseen }: Cancellation): Promise<void> {
  if (!abandonUnseen) {
    const message =
      `Job ${jobId} runs in another pid namespace, such as a container, and its watcher has not answered. ` +
      "If it is gone, `herdbook cancel --force` records it as lost.";
    throw new JobCancelError(jobId, "process_error", { message });
  }
  const error = "Its processes could not be seen, and it was declared lost";
  await store.ledger.commit((state, now) => {
    if (!state.jobs.has(jobId)) return [];
    const adopted = changeWatcher(state, { jobId, from: job.watcher, to: store.host.processes.self });
    return [...adopted, ...ending(state, job.start, { reason: "lost", error }, now)];
  });
  store.folderOf(jobId).removeInputs();
  await store.claims.giveUp(job.start.lease);
}
