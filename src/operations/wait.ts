import { jobReportOf } from "../audit/job-report.js";
import { ALL_BUSY } from "../audit/logs/describe.js";
import { phaseOf } from "../jobs/phase.js";
import { type Job, pendingHook } from "../projections/job.js";
import { requireJob } from "../state/job-history.js";
import { nextAttempt } from "../triggers/queue.js";
import type { WriteContext } from "./context.js";
import { writeOperation } from "./operation.js";

/** A wait shorter than this is not reported to the listener. */
const QUIET_WAIT_MS = 3000;

/** This is a write operation, since it starts a due retry if no supervisor does. */
export const waitForJob = writeOperation({
  description: "Wait until a job, its hooks and its retries have ended, and show the last attempt",
  input: ({ optional, jobId, wholeNumber }) => ({
    jobId: jobId(),
    timeoutMs: optional(wholeNumber(0, "After this long, show the job as it stands. The job goes on")),
  }),
  // The watcher adopts the one job that it waits for.
  adoptsOrphans: false,
  async run(context, input) {
    const { store, host, listener } = context;
    const { timeoutMs = Number.POSITIVE_INFINITY } = input;
    const deadline = host.clock.monotonic() + timeoutMs;
    const timeUp = new AbortController();
    const clearTimer = host.clock.after(timeoutMs, () => timeUp.abort(), { background: true });
    const noRetries = AbortSignal.any([timeUp.signal, ...(listener?.leaveRetries ? [listener.leaveRetries] : [])]);
    try {
      for (let { jobId } = input; ;) {
        const job = await waitForAttempt(context, jobId, deadline);
        const report = jobReportOf(store, job);
        if (job.end) listener?.onEnded?.(report);
        const next =
          job.retry && (await nextAttempt(await context.loadFleet(), jobId, noRetries, listener?.onRetryWait));
        if (!next) return job.retry ? jobReportOf(store, requireJob(store, jobId)) : report;
        jobId = next.start.jobId;
      }
    } finally {
      clearTimer();
    }
  },
});

async function waitForAttempt({ store, host, watcher, listener }: WriteContext, jobId: string, deadline: number) {
  const leftMs = () => deadline - host.clock.monotonic();
  const waitUntil = (isEnough: (job: Job) => boolean, mostMs = Number.POSITIVE_INFINITY) =>
    watcher.waitUntil(jobId, isEnough, Math.min(mostMs, leftMs()));
  const isQueued = (job: Job) => phaseOf(store, job) === "queued";
  const isOver = (job: Job) =>
    listener?.leaveHooks?.aborted ? job.end !== undefined : phaseOf(store, job) === "ended";

  listener?.onAttempt?.(jobId);
  let job = await waitUntil((now) => !isQueued(now) || now.wait !== undefined, QUIET_WAIT_MS);
  while (isQueued(job)) {
    if (leftMs() <= 0) return job;
    const { wait } = job;
    listener?.onQueued?.(jobId, wait ?? ALL_BUSY);
    job = await waitUntil((now) => !isQueued(now) || now.wait !== wait);
  }
  await listener?.onRunning?.(jobId, job.assignment?.worker);
  await waitUntil(({ end }) => end !== undefined);
  job = await waitUntil(isOver, QUIET_WAIT_MS);
  if (isOver(job) || leftMs() <= 0) return job;
  listener?.onSlowHook?.(pendingHook(job)?.title ?? "");
  return waitUntil(isOver);
}
