import { ALL_BUSY, describeEvent } from "../../../audit/logs/describe.js";
import { JobOutputStream } from "../../../audit/logs/stream.js";
import { DEFAULT_GRACE_MS } from "../../../commands/jobs.js";
import { cancelJob } from "../../../jobs/cancel.js";
import type { Fleet } from "../../../jobs/fleet.js";
import { explainFailure, finalOutputOf, metadataOf, recordedMetadataOf } from "../../../jobs/metadata.js";
import type { Job } from "../../../projections/job.js";
import { isSettled, pendingHook } from "../../../projections/job.js";
import type { FleetStore } from "../../../state/fleet-store.js";
import { requireJob } from "../../../state/job-history.js";
import { nextAttempt } from "../../../triggers/queue.js";
import { relativeTime } from "../../shared/format.js";
import { colors, neverBlockOnTerminal, note, oneLine, plain, print, printJson, write } from "../../shared/terminal.js";
import { costText, durationText, jobJson } from "../text/job-view.js";
import { type FleetOptions, warn, warnOfConfig } from "./open.js";
import { withFleet } from "./with-fleet.js";

export interface RunOptions extends FleetOptions {
  detach?: boolean;
  quiet?: boolean;
}

const LARGEST_JSON_OUTPUT_BYTES = 1024 * 1024;
const QUIET_WAIT_MS = 3000;
const { dim, red } = colors.stderr;

/** Starts a job and stays with it, unless detached. Gives the exit status. */
export async function runJob(options: RunOptions, command: string, begin: (fleet: Fleet) => Promise<{ job: Job }>) {
  neverBlockOnTerminal();
  return withFleet(options, command, async (fleet) => {
    const { store } = fleet;
    if (!options.quiet) warnOfConfig(fleet.loaded);
    const starting = begin(fleet);
    const attention = { latest: starting.then(({ job }) => job), impatience: new AbortController() };
    if (!options.detach) cancelOnSignals(fleet, attention);

    let job = await attention.latest;
    if (options.detach) {
      if (options.json) printJson({ success: true, job: jobJson(metadataOf(store, job)) });
      else print(job.start.jobId);
      return 0;
    }
    for (;;) {
      const ended = await attend(fleet, job.start.jobId, options, attention.impatience.signal);
      if (!options.json) reportEnd(store, ended, options);
      const onWait = (reason: string) => note(plain(`The next attempt waits. ${reason}`));
      const next = ended.retry && (await nextAttempt(fleet, job.start.jobId, attention.impatience.signal, onWait));
      if (!next) {
        if (options.json) await printEnd(store, ended, options);
        return ended.end?.status === "completed" ? 0 : 1;
      }
      job = next;
      attention.latest = Promise.resolve(next);
    }
  });
}

/** Until the job and its hooks have ended. With no patience left, the hooks go on under a watcher. */
async function attend(
  { store, watcher }: Fleet,
  jobId: string,
  options: RunOptions,
  impatience: AbortSignal,
): Promise<Job> {
  if (requireJob(store, jobId).start.remote) await tellOfWaits(watcher, jobId);
  if (!options.json && !options.quiet) {
    const worker = requireJob(store, jobId).assignment?.worker;
    note(dim(`${jobId} started${worker ? ` on ${oneLine(worker)}` : ""}`));
    await showOutput(store, jobId, impatience);
  }
  const isEnough = (job: Job) => (impatience.aborted ? job.end !== undefined : isSettled(job));
  await watcher.waitForEnd(jobId);
  const job = await watcher.waitUntil(jobId, isEnough, QUIET_WAIT_MS);
  if (isEnough(job)) return job;
  note(dim(plain(`Waiting for the hook ${pendingHook(job)?.title}. Ctrl-C leaves it to go on alone.`)));
  return watcher.waitUntil(jobId, isEnough);
}

/** Until a worker has the job, or it has ended. */
async function tellOfWaits(watcher: Fleet["watcher"], jobId: string): Promise<void> {
  for (let told: string | undefined, isFirst = true; ; isFirst = false) {
    const hasNews = (job: Job) => Boolean(job.assignment ?? job.end) || job.wait !== told;
    const { assignment, end, wait } = await watcher.waitUntil(jobId, hasNews, isFirst ? QUIET_WAIT_MS : undefined);
    if (assignment ?? end) return;
    note(oneLine(`${jobId} waits for a worker: ${wait ?? ALL_BUSY}`));
    told = wait;
  }
}

function cancelOnSignals(
  { store, watcher }: Fleet,
  attention: { latest: Promise<Job>; impatience: AbortController },
): void {
  let signals = 0;
  const cancel = async () => {
    const graceMs = signals++ === 0 ? DEFAULT_GRACE_MS : 0;
    const jobId = (await attention.latest.catch(() => undefined))?.start.jobId;
    if (!jobId) return;
    const { jobs, retries } = store.ledger.read();
    const isRunning = jobs.has(jobId);
    if (isRunning && graceMs > 0) note("Cancelling. Ctrl-C again kills it.");
    else attention.impatience.abort();
    if (isRunning || retries?.some((retry) => retry.jobId === jobId))
      await cancelJob(store, watcher, { jobId, graceMs, sparesHooks: true });
    // What is left is output that nobody is reading.
    else if (signals > 1) process.exit(1);
  };
  const onSignal = () => cancel().catch((error: Error) => warn(error.message));
  // A closed terminal is no request to cancel. This process stays, unseen, to record the job's end.
  process
    .on("SIGINT", onSignal)
    .on("SIGTERM", onSignal)
    .on("SIGHUP", () => {});
}

/** The job's answer goes to stdout and all else to stderr, so that the answer can be piped. */
async function showOutput(store: FleetStore, jobId: string, signal: AbortSignal): Promise<void> {
  const stream = new JobOutputStream(store, jobId, true);
  signal.addEventListener("abort", () => stream.feed.end("now"));
  for await (const outputs of stream.follow()) {
    if (signal.aborted) return;
    for (const { type, text, bytes } of outputs) {
      // A command's stdout may be a patch or an archive, and only a terminal needs guarding from it.
      if (type === "stdout" || type === "assistant") await write(bytes && !process.stdout.isTTY ? bytes : plain(text));
      else await write(type === "stderr" ? plain(text) : dim(plain(text)), "stderr");
    }
  }
}

function reportEnd(store: FleetStore, ended: Job, { quiet }: RunOptions): void {
  const job = recordedMetadataOf(store, ended);
  // Where the job's stderr was not shown, its last line is the likeliest explanation.
  const error = job.error && quiet ? explainFailure(store, ended) : job.error;
  const cost = job.usage?.total_cost_usd ? `, for ${costText(job)}` : "";
  const summary = plain(`${job.id} ${job.status} after ${durationText(job)}${cost}${error ? `: ${error}` : ""}`);
  note(job.status === "completed" ? dim(summary) : red(summary));
  if (job.denied_tools.length > 0)
    warn(`It was denied ${job.denied_tools.join(", ")}. See allowed_tools and permission_mode.`);
  for (const { end } of ended.hooks ?? [])
    if (end?.status === "failed" || end?.status === "lost") warn(describeEvent(end)[1]);
  if (ended.retry?.type === "retry.planned")
    note(`It is tried again ${relativeTime(ended.retry.dueAt)}. Ctrl-C drops that.`);
}

async function printEnd(store: FleetStore, ended: Job, { quiet }: RunOptions): Promise<void> {
  const job = metadataOf(store, ended);
  job.error &&= explainFailure(store, ended);
  const { text, isWhole } = await finalOutputOf(store, ended, LARGEST_JSON_OUTPUT_BYTES);
  printJson({
    success: job.status === "completed",
    job: jobJson(job),
    ...(!quiet && { output: text, outputTruncated: !isWhole }),
  });
}
