import type { Fleet } from "../fleet/fleet.js";
import { cancelJob } from "../fleet/jobs/cancel.js";
import { explainFailure, finalOutputOf, metadataOf } from "../fleet/jobs/metadata.js";
import { DEFAULT_GRACE_MS } from "../fleet/jobs/watch.js";
import { JobOutputStream } from "../fleet/logs/stream.js";
import type { FleetStore } from "../fleet/store.js";
import type { Job } from "../projections/job.js";
import { costText, durationText, jobJson } from "./job-view.js";
import { type FleetOptions, warn, warnOfConfig } from "./open.js";
import { colors, neverBlockOnTerminal, note, plain, print, printJson, write } from "./terminal.js";
import { withFleet } from "./with-fleet.js";

export interface RunOptions extends FleetOptions {
  detach?: boolean;
  quiet?: boolean;
}

const LARGEST_JSON_OUTPUT_BYTES = 1024 * 1024;
const { dim, red } = colors.stderr;

/** Starts a job and stays with it, unless detached. Gives the exit status. */
export async function runJob(options: RunOptions, command: string, begin: (fleet: Fleet) => Promise<{ job: Job }>) {
  neverBlockOnTerminal();
  return withFleet(options, command, async (fleet) => {
    const { store, watcher } = fleet;
    if (!options.quiet) warnOfConfig(fleet.loaded);
    const starting = begin(fleet);
    const impatience = new AbortController();
    if (!options.detach) cancelOnSignals(fleet, starting, impatience);
    const { job } = await starting;
    const { jobId } = job.start;
    if (options.detach) {
      if (options.json) printJson({ success: true, job: jobJson(metadataOf(store, job)) });
      else print(jobId);
      return 0;
    }
    if (!options.json && !options.quiet) {
      note(dim(`${jobId} started`));
      await showOutput(store, jobId, impatience.signal);
    }
    return reportEnd(store, await watcher.waitForEnd(jobId), options);
  });
}

function cancelOnSignals(
  { store, watcher }: Fleet,
  starting: Promise<{ job: Job }>,
  impatience: AbortController,
): void {
  let signals = 0;
  const cancel = async () => {
    const graceMs = signals++ === 0 ? DEFAULT_GRACE_MS : 0;
    const jobId = (await starting.catch(() => undefined))?.job.start.jobId;
    if (!jobId) return;
    const isRunning = store.ledger.read().jobs.has(jobId);
    if (isRunning && graceMs > 0) note("Cancelling. Ctrl-C again kills it.");
    else impatience.abort();
    if (isRunning) await cancelJob(store, watcher, { jobId, graceMs });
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

async function reportEnd(store: FleetStore, ended: Job, options: RunOptions): Promise<number> {
  const job = metadataOf(store, ended);
  // Where the job's stderr was not shown, its last line is the likeliest explanation.
  if (job.error && (options.json || options.quiet)) job.error = explainFailure(store, ended);
  const success = job.status === "completed";
  if (options.json) {
    const { text, isWhole } = await finalOutputOf(store, ended, LARGEST_JSON_OUTPUT_BYTES);
    printJson({ success, job: jobJson(job), ...(!options.quiet && { output: text, outputTruncated: !isWhole }) });
  } else {
    const cost = job.usage?.total_cost_usd ? `, for ${costText(job)}` : "";
    const summary = plain(
      `${job.id} ${job.status} after ${durationText(job)}${cost}${job.error ? `: ${job.error}` : ""}`,
    );
    note(success ? dim(summary) : red(summary));
    if (job.denied_tools.length > 0)
      warn(`It was denied ${job.denied_tools.join(", ")}. See allowed_tools and permission_mode.`);
  }
  return success ? 0 : 1;
}
