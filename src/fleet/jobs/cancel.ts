import { declareLost, withdrawJob } from "../../commands/cluster.js";
import { dropRetry, ending } from "../../commands/endings.js";
import { changeWatcher, requestStop } from "../../commands/jobs.js";
import { JobCancelError } from "../../errors/fleet.js";
import { isoTime } from "../../events/commit.js";
import type { Job } from "../../projections/job.js";
import { remoteStateOf } from "../cluster/roster.js";
import type { FleetStore } from "../store.js";
import { requireJob } from "./history.js";
import type { Watcher } from "./watcher.js";

export interface CancelJobResult {
  jobId: string;
  success: boolean;
  terminationType: "graceful" | "forced" | "already_stopped";
  canceledAt: string;
}

export interface Cancellation {
  jobId: string;
  graceMs: number;
  /** Records a job whose processes cannot be seen from here as lost. */
  abandonUnseen?: boolean;
}

/** How long past the grace period the job's own watcher is given, and then how long this process gives itself. */
const PATIENCE_MS = 2000;
const LAST_PATIENCE_MS = 8000;

/**
 * Asks through the ledger, so it reaches a job of any process, and resolves when the job has ended.
 * A retry that is planned for it is dropped, and one that has begun is the job to end.
 */
export async function cancelJob(store: FleetStore, watcher: Watcher, request: Cancellation): Promise<CancelJobResult> {
  const { jobId } = request;
  const graceMs = Math.min(request.graceMs, Number.MAX_SAFE_INTEGER);
  requireJob(store, jobId);
  await watcher.adoptOrphans();
  const wasRunning = !requireJob(store, jobId).end;
  await store.ledger.commit((state) => [
    ...requestStop(state, { jobId, reason: "cancelled", graceMs }),
    ...dropRetry(state, jobId, "it was cancelled"),
  ]);

  const { retry } = requireJob(store, jobId);
  if (retry?.type === "retry.started") return cancelJob(store, watcher, { ...request, jobId: retry.nextJobId });
  if (requireJob(store, jobId).start.remote) {
    await stopOnWorker(store, watcher, { ...request, graceMs });
    await watcher.adoptOrphans();
  }
  let job = await watcher.waitForEnd(jobId, graceMs + PATIENCE_MS);
  if (!job.end && store.runOf(job).inspect().state === "unknown") {
    await declareUnseenLost(store, job, request);
    watcher.watch(jobId);
  } else if (!job.end) {
    // Its watcher is alive but not acting, as after Ctrl-Z.
    await watcher.adopt([job]);
  }
  job = await watcher.waitForEnd(jobId, graceMs + LAST_PATIENCE_MS);
  if (!job.end) throw new JobCancelError(jobId, "timeout", { message: `Job ${jobId} is still running after SIGKILL.` });
  const terminationType = (wasRunning && job.end.termination) || "already_stopped";
  return { jobId, success: true, terminationType, canceledAt: isoTime(store.host.clock.now()) };
}

/** The request stands, and reaches the job whenever its worker is next heard from. */
async function stopOnWorker(
  store: FleetStore,
  watcher: Watcher,
  { jobId, graceMs, abandonUnseen }: Cancellation,
): Promise<void> {
  await store.commitIfAny((state, now) => withdrawJob(state, jobId, now));
  const isSettledHere = (job: Job) => job.end !== undefined || remoteStateOf(store, job) === "unreachable";
  const { end, assignment } = await watcher.waitUntil(jobId, isSettledHere, graceMs + LAST_PATIENCE_MS);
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
