import { DEFAULT_GRACE_MS } from "../commands/jobs.js";
import { matchAgent } from "../config/agent-names.js";
import { FleetManagerError } from "../errors/base.js";
import { type CancelJobResult, cancelJob } from "../jobs/cancel.js";
import type { Fleet } from "../jobs/fleet.js";
import { explainFailure, finalOutputOf, metadataOf } from "../jobs/metadata.js";
import { JOB_STATUSES, type JobPage, type ListJobsOptions, pageOfJobs } from "../jobs/queries.js";
import type { Job } from "../projections/job.js";
import { isSettled } from "../projections/job.js";
import { forkJob, triggerJob } from "../triggers/manual.js";
import { nextAttempt } from "../triggers/queue.js";
import { checkChoice, checkNumber, warnOfUnknown } from "./arguments.js";
import type { Lifecycle } from "./lifecycle.js";
import type { AwaitedOutcome, ForkJobOptions, ForkJobResult, TriggerOptions, TriggerResult } from "./types.js";

const JOB_OPTIONS = ["prompt", "workItems", "bypassConcurrencyLimit", "wait"];
const LARGEST_FINAL_OUTPUT_BYTES = 256 * 1024 * 1024;

export async function trigger(
  life: Lifecycle,
  agent: string,
  schedule: string | undefined,
  options: TriggerOptions,
): Promise<TriggerResult> {
  const fleet = acting(life, "trigger");
  warnOfUnknown(life.logger, "trigger()", options, [...JOB_OPTIONS, "workingDirectory", "resume"]);
  const { prompt, workingDirectory, workItems, resume, bypassConcurrencyLimit: bypassLimit } = options;
  const { job, plan } = await triggerJob(fleet, agent, {
    schedule,
    prompt,
    workingDirectory,
    workItems,
    resume,
    bypassLimit,
  });
  return {
    ...identityOf(job),
    scheduleName: schedule ?? null,
    prompt: plan.prompt,
    ...(await afterStart(life, fleet, job, options.wait)),
  };
}

export async function fork(life: Lifecycle, jobId: string, options: ForkJobOptions): Promise<ForkJobResult> {
  const fleet = acting(life, "forkJob");
  warnOfUnknown(life.logger, "forkJob()", options, [...JOB_OPTIONS, "schedule"]);
  const { job, plan } = await forkJob(fleet, jobId, options, options.bypassConcurrencyLimit);
  return {
    ...identityOf(job),
    forkedFromJobId: jobId,
    prompt: plan.prompt,
    ...(await afterStart(life, fleet, job, options.wait)),
  };
}

export async function cancel(life: Lifecycle, jobId: string, timeout = DEFAULT_GRACE_MS): Promise<CancelJobResult> {
  const { store, watcher } = acting(life, "cancelJob");
  const result = await cancelJob(store, watcher, { jobId, graceMs: checkNumber("timeout", timeout) });
  await life.announcer.reached(store.ledger.head.seq);
  return result;
}

export async function list(fleet: Fleet, options: ListJobsOptions): Promise<JobPage> {
  const status = options.status && checkChoice("status", options.status, JOB_STATUSES);
  const limit = options.limit === undefined ? undefined : checkNumber("limit", options.limit, 1);
  const page = await pageOfJobs(fleet.store, {
    cursor: options.cursor,
    status,
    limit,
    agent: pastAgentName(fleet, options.agent),
  });
  return { ...page, jobs: page.jobs.map((job) => metadataOf(fleet.store, job)) };
}

export async function finalOutput({ store, watcher }: Fleet, jobId: string): Promise<string> {
  const job = await watcher.waitForEnd(jobId);
  if (job.prunedAt)
    throw new FleetManagerError(`The output of ${jobId} was pruned at ${job.prunedAt}.`, { code: "OUTPUT_PRUNED" });
  const { text, isWhole } = await finalOutputOf(store, job, LARGEST_FINAL_OUTPUT_BYTES);
  if (isWhole) return text;
  throw new FleetManagerError(`The output of ${jobId} is over 256 MB. Read it with streamJobOutput().`);
}

/** An agent that has left the config still has a past, so an unknown name is a filter and not an error. */
export function pastAgentName(fleet: Fleet, name: string | undefined): string | undefined {
  return name === undefined ? undefined : (matchAgent(fleet.loaded.agents, name) ?? name);
}

/** For a method that causes events, which must be emitted even after `stop()`. */
function acting(life: Lifecycle, operation: string): Fleet {
  const { fleet } = life.require(operation);
  life.announcer.attach(fleet);
  return fleet;
}

function identityOf({ start, startedAt }: Job) {
  return { jobId: start.jobId, agentName: start.agent, startedAt };
}

async function afterStart(
  { announcer, onStop }: Lifecycle,
  fleet: Fleet,
  started: Job,
  wait = false,
): Promise<AwaitedOutcome> {
  const { store, watcher } = fleet;
  await announcer.reached(started.seq);
  if (!wait) return {};
  const stopped = new AbortController();
  const stop = () => stopped.abort();
  onStop.add(stop);
  let job = started;
  try {
    for (let next: Job | undefined = started; next;) {
      job = await watcher.waitUntil(next.start.jobId, isSettled);
      next = job.retry && (await nextAttempt(fleet, job.start.jobId, stopped.signal));
    }
  } finally {
    onStop.delete(stop);
  }
  await announcer.reached(store.ledger.head.seq);
  const success = job.end?.status === "completed";
  const error = success ? undefined : new FleetManagerError(explainFailure(store, job));
  return { success, sessionId: job.end?.sessionId, error, ...(job.start.retryOf && { lastJobId: job.start.jobId }) };
}
