import type { UsageQuery, UsageReport } from "../audit/status/usage.js";
import { FleetManagerError } from "../errors/base.js";
import type { CancelJobResult } from "../jobs/cancel.js";
import type { Fleet } from "../jobs/fleet.js";
import type { Started } from "../jobs/plan.js";
import type { JobPage, ListJobsOptions } from "../jobs/queries.js";
import { cancel as cancelJob } from "../operations/cancel.js";
import type { WriteContext } from "../operations/context.js";
import { contextOf } from "../operations/fleet-context.js";
import { getOutput, MOST_OUTPUT_BYTES } from "../operations/job.js";
import { listJobs } from "../operations/jobs.js";
import * as startJob from "../operations/start-job.js";
import { getUsage } from "../operations/usage.js";
import { waitForJob } from "../operations/wait.js";
import { checkNumber, warnOfUnknown, wholeNumberOf } from "./arguments.js";
import type { Lifecycle } from "./lifecycle.js";
import type { AwaitedOutcome, ForkJobOptions, ForkJobResult, TriggerOptions, TriggerResult } from "./types.js";

const JOB_OPTIONS = ["prompt", "workItems", "bypassConcurrencyLimit", "wait"];

export async function trigger(
  lifecycle: Lifecycle,
  agent: string,
  schedule: string | undefined,
  options: TriggerOptions,
): Promise<TriggerResult> {
  const fleet = emittingFleet(lifecycle, "trigger");
  warnOfUnknown(lifecycle.logger, "trigger()", options, [...JOB_OPTIONS, "workingDirectory", "resume"]);
  const { workingDirectory } = options;
  // Unlike a missing value, null overrides the schedule's resume_session.
  const resume = options.resume === null ? false : options.resume;
  const input = { agent, schedule, workingDirectory, resume, ...commonInput(options) };
  const result = await start(lifecycle, fleet, options, (context) => startJob.trigger.call(context, input));
  return { ...result, scheduleName: schedule ?? null };
}

export async function fork(lifecycle: Lifecycle, jobId: string, options: ForkJobOptions): Promise<ForkJobResult> {
  const fleet = emittingFleet(lifecycle, "forkJob");
  warnOfUnknown(lifecycle.logger, "forkJob()", options, [...JOB_OPTIONS, "schedule"]);
  const input = { jobId, schedule: options.schedule ?? undefined, ...commonInput(options) };
  const result = await start(lifecycle, fleet, options, (context) => startJob.fork.call(context, input));
  return { ...result, forkedFromJobId: jobId };
}

export async function cancel(lifecycle: Lifecycle, jobId: string, timeout?: number): Promise<CancelJobResult> {
  const fleet = emittingFleet(lifecycle, "cancelJob");
  const graceMs = timeout === undefined ? undefined : wholeNumberOf(checkNumber("timeout", timeout));
  const result = await cancelJob.call(contextOf(fleet), { jobId, graceMs });
  await lifecycle.announcer.reached(fleet.store.ledger.head.seq);
  return result;
}

export function list(fleet: Fleet, { agent, status, limit, cursor }: ListJobsOptions): Promise<JobPage> {
  const input = { agent, status: status || undefined, limit: wholeNumberOf(limit), cursor: cursor ?? undefined };
  return listJobs.call(contextOf(fleet), input);
}

export function usage(fleet: Fleet, { agent, days }: UsageQuery): Promise<UsageReport> {
  return getUsage.call(contextOf(fleet), { agent, days: wholeNumberOf(days) });
}

export async function finalOutput(fleet: Fleet, jobId: string): Promise<string> {
  await fleet.watcher.waitForEnd(jobId);
  const { text, isWhole, prunedAt } = await getOutput.call(contextOf(fleet), { jobId, maxBytes: MOST_OUTPUT_BYTES });
  if (prunedAt)
    throw new FleetManagerError(`The output of ${jobId} was pruned at ${prunedAt}.`, { code: "OUTPUT_PRUNED" });
  if (isWhole) return text;
  throw new FleetManagerError(`The output of ${jobId} is over 256 MB. Read it with streamJobOutput().`);
}

/** For a method that causes events, which must be emitted even after `stop()`. */
function emittingFleet(lifecycle: Lifecycle, method: string): Fleet {
  const { fleet } = lifecycle.require(method);
  lifecycle.announcer.attach(fleet);
  return fleet;
}

function commonInput({ prompt, workItems, bypassConcurrencyLimit }: ForkJobOptions) {
  return { prompt, workItems: workItems ?? undefined, bypassConcurrencyLimit: Boolean(bypassConcurrencyLimit) };
}

async function start(
  lifecycle: Lifecycle,
  fleet: Fleet,
  { wait }: { wait?: boolean },
  call: (context: WriteContext) => Promise<unknown>,
) {
  const started = Promise.withResolvers<Started>();
  // Register the call as under way at once, so that a `stop()` on the caller's next line waits for the job.
  await fleet.underWay(call({ ...contextOf(fleet), listener: { onStarted: started.resolve } }));
  const { job, plan } = await started.promise;
  const { jobId, agent: agentName } = job.start;
  await lifecycle.announcer.reached(job.seq);
  const outcome = wait ? await outcomeOf(lifecycle, fleet, jobId) : {};
  return { jobId, agentName, startedAt: job.startedAt, prompt: plan.prompt, ...outcome };
}

async function outcomeOf({ announcer, onStop }: Lifecycle, fleet: Fleet, jobId: string): Promise<AwaitedOutcome> {
  const stopped = new AbortController();
  const stop = () => stopped.abort();
  onStop.add(stop);
  const { job, failure } = await waitForJob
    .call({ ...contextOf(fleet), listener: { leaveRetries: stopped.signal } }, { jobId })
    .finally(() => onStop.delete(stop));
  await announcer.reached(fleet.store.ledger.head.seq);
  return {
    success: job.status === "completed",
    sessionId: job.session_id ?? undefined,
    error: failure === undefined ? undefined : new FleetManagerError(failure),
    ...(job.retry_of && { lastJobId: job.id }),
  };
}
