import { terminationBy } from "../commands/runs.js";
import { JobCancelError } from "../errors/fleet.js";
import type { HookOutline } from "../events/job.js";
import type { HookRun, Job } from "../projections/job.js";
import { nextHook, runningHook, shellHooksLeft } from "../projections/job.js";
import { watchedJob } from "../projections/running-jobs.js";
import { commitOrDefer, readWithDeferred } from "../state/deferred.js";
import type { FleetStore } from "../state/fleet-store.js";
import { requireJob } from "../state/job-history.js";
import { StepRun } from "./steps/step-run.js";
import type { Watcher } from "./watcher.js";
/** How long past the grace period to wait for the job's own watcher, and then to wait after adopting the job. */
export const WATCHER_WAIT_MS = 2000;
export const FINAL_WAIT_MS = 8000;

interface CancelledHooks {
  terminationType: "graceful" | "forced";
  cancelledHooks: string[];
  unrecorded?: true;
}

/**
 * Stops the shell hooks of a job whose program has ended. Its notifications and label changes still run.
 * Returns undefined if there was no hook to stop. `wasRunning` is whether the job was running when the cancel began.
 */
export async function cancelHooks(
  store: FleetStore,
  watcher: Watcher,
  { jobId, graceMs }: { jobId: string; graceMs: number },
  wasRunning: boolean,
): Promise<CancelledHooks | undefined> {
  const job = watchedJob(store.ledger.read(), jobId);
  const unfinished = job?.end ? shellHooksLeft(job) : [];
  if (!job || unfinished.length === 0) {
    // A worker stops the hooks of its job itself, and reports them with the job's end.
    const ends = wasRunning ? (requireJob(store, jobId).hooks ?? []).flatMap(({ end }) => end ?? []) : [];
    return resultOf(
      ends.filter(({ status }) => status === "cancelled"),
      "graceful",
    );
  }

  const started = runningShellHook(job);
  const run = started && new StepRun(store, job, started);
  if (!(await commitOrDefer(store, { kind: "stop_hooks", jobId, graceMs }))) {
    // Looked at first, since stopping this hook lets the next one start unless the request was deferred.
    const isDeferred = watchedJob(readWithDeferred(store), jobId)?.hookStop !== undefined;
    // No watcher can learn of the request from the ledger, so this process stops the hook itself.
    await run?.terminate(() => graceMs);
    if (!isDeferred && unfinished.some(({ id }) => id !== started?.hook)) {
      const message = `The disk is full, so the hooks that ${jobId} has yet to run are not cancelled. Cancel it again once there is room.`;
      throw new JobCancelError(jobId, "process_error", { message });
    }
    const result = resultOf(unfinished, terminationOf(run));
    return result && { ...result, unrecorded: true };
  }
  // Do not wait for a later shell hook that is queued behind a notification, since it is certain not to run.
  const isStopped = (now: Job) => (runningHook(now) ? !runningShellHook(now) : !nextHook(now)?.isShell);
  let after = await watcher.waitUntil(jobId, isStopped, graceMs + WATCHER_WAIT_MS);
  if (!isStopped(after)) {
    // Its watcher is alive but not acting, as after Ctrl-Z.
    await watcher.adopt([after]);
    after = await watcher.waitUntil(jobId, isStopped, graceMs + FINAL_WAIT_MS);
  }
  const stuck = runningShellHook(after);
  if (stuck)
    throw new JobCancelError(jobId, "timeout", { message: `The hook ${stuck.title} of ${jobId} has not stopped.` });
  const endedByItself = ({ id }: HookOutline) =>
    after.hooks?.some((each) => each.id === id && each.end && !["cancelled", "interrupted"].includes(each.end.status));
  return resultOf(
    unfinished.filter((hook) => !endedByItself(hook)),
    terminationOf(run),
  );
}

function runningShellHook(job: Job): HookRun["start"] {
  const started = runningHook(job)?.start;
  return shellHooksLeft(job).some(({ id }) => id === started?.hook) ? started : undefined;
}

function terminationOf(run: StepRun | undefined): CancelledHooks["terminationType"] {
  return run ? terminationBy(run.view().exit) : "graceful";
}

function resultOf(
  hooks: { title: string }[],
  terminationType: CancelledHooks["terminationType"],
): CancelledHooks | undefined {
  return hooks.length > 0 ? { terminationType, cancelledHooks: hooks.map(({ title }) => title) } : undefined;
}
