import { Fleet } from "../fleet/fleet.js";
import { cancelJob } from "../fleet/jobs/cancel.js";
import { finalOutputOf, metadataOf } from "../fleet/jobs/metadata.js";
import { DEFAULT_GRACE_MS } from "../fleet/jobs/watch.js";
import { JobOutputStream } from "../fleet/logs/stream.js";
import type { FleetStore } from "../fleet/store.js";
import type { Job } from "../projections/job.js";
import { costText, durationText, jobJson } from "./job-view.js";
import { type FleetOptions, loadConfig, openStore, warn, warnOfConfig } from "./open.js";
import { colors, note, plain, print, printJson, write } from "./terminal.js";
import { whileWatching } from "./watching.js";

export interface RunOptions extends FleetOptions {
  detach?: boolean;
  quiet?: boolean;
}

const LARGEST_JSON_OUTPUT_BYTES = 1024 * 1024;
const { dim, red } = colors.stderr;

/** Starts a job and stays with it, unless detached. Gives the exit status. */
export async function runJob(options: RunOptions, command: string, begin: (fleet: Fleet) => Promise<{ job: Job }>) {
  const store = openStore(options, command);
  const loaded = await loadConfig(options, store);
  if (!options.quiet) warnOfConfig(loaded);
  store.prepare();
  return whileWatching(store, async (watcher) => {
    const fleet = new Fleet(store, watcher, loaded, process.env);
    const starting = begin(fleet);
    if (!options.detach) cancelOnSignals(fleet, starting);
    const { job } = await starting;
    const { jobId } = job.start;
    if (options.detach) {
      if (options.json) printJson({ success: true, job: jobJson(metadataOf(store, job)) });
      else print(jobId);
      return 0;
    }
    if (!options.json && !options.quiet) {
      note(dim(`${jobId} started`));
      await showOutput(store, jobId);
    }
    return reportEnd(store, await watcher.waitForEnd(jobId), options);
  });
}

function cancelOnSignals({ store, watcher }: Fleet, starting: Promise<{ job: Job }>): void {
  let signals = 0;
  const cancel = async () => {
    const graceMs = signals++ === 0 ? DEFAULT_GRACE_MS : 0;
    if (graceMs > 0) note("Cancelling. Ctrl-C again kills it.");
    const jobId = (await starting.catch(() => undefined))?.job.start.jobId;
    if (jobId) await cancelJob(store, watcher, { jobId, graceMs }).catch((error: Error) => warn(error.message));
  };
  // A closed terminal is no request to cancel. This process stays, unseen, to record the job's end.
  process
    .on("SIGINT", cancel)
    .on("SIGTERM", cancel)
    .on("SIGHUP", () => {});
}

/** The job's answer goes to stdout and all else to stderr, so that the answer can be piped. */
async function showOutput(store: FleetStore, jobId: string): Promise<void> {
  for await (const outputs of new JobOutputStream(store, jobId).follow()) {
    for (let start = 0, end = 0; start < outputs.length; start = end) {
      const type = outputs[start]?.type;
      while (outputs[end]?.type === type) end++;
      const text = plain(
        outputs
          .slice(start, end)
          .map((output) => output.text)
          .join(""),
      );
      if (type === "stdout" || type === "assistant") await write(text);
      else await write(type === "stderr" ? text : dim(text), process.stderr);
    }
  }
}

async function reportEnd(store: FleetStore, ended: Job, options: RunOptions): Promise<number> {
  const job = metadataOf(store, ended);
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
