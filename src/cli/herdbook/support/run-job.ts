import type { JobReport } from "../../../audit/job-report.js";
import { JobOutputStream } from "../../../audit/logs/stream.js";
import type { JobMetadata } from "../../../jobs/metadata.js";
import { cancel } from "../../../operations/cancel.js";
import type { Listener, WriteContext } from "../../../operations/context.js";
import { getJob, getOutput } from "../../../operations/job.js";
import { waitForJob } from "../../../operations/wait.js";
import type { FleetStore } from "../../../state/fleet-store.js";
import { isOtherConfig } from "../../../state/outline.js";
import { unloadedEdits } from "../../../state/running-config.js";
import { relativeTime } from "../../shared/format.js";
import { colors, neverBlockOnTerminal, note, oneLine, plain, print, printJson, write } from "../../shared/terminal.js";
import { costText, durationText, jobJson } from "../text/job-view.js";
import { type FleetOptions, warn, warnOfConfig } from "./open.js";
import { withWriteContext } from "./write-context.js";

export interface RunOptions extends FleetOptions {
  detach?: boolean;
  quiet?: boolean;
}

const { dim, red } = colors.stderr;

/** Starts a job and waits for it, unless detached. Returns the exit status. */
export async function runJob(
  options: RunOptions,
  command: string,
  start: (context: WriteContext) => Promise<{ job: JobMetadata }>,
): Promise<number> {
  async function run(context: WriteContext): Promise<number> {
    const { loaded } = await context.loadFleet();
    if (!options.quiet) warnOfConfig(loaded);
    warnOfEdits(context.store, loaded.config.configPath);
    if (options.detach) {
      const { job } = await start(context);
      if (options.json) printJson({ success: true, job: jobJson(job) });
      else print(job.id);
      return 0;
    }
    let currentId = start(context).then(({ job }) => job.id);
    const leave = cancelOnSignals(context, () => currentId);
    const listener: Listener = {
      ...progressPrinter(context.store, options, leave),
      onAttempt: (jobId) => (currentId = Promise.resolve(jobId)),
      leaveHooks: leave,
      leaveRetries: leave,
    };
    const report = await waitForJob.call({ ...context, listener }, { jobId: await currentId });
    if (options.json) await printEndAsJson(context, report, options);
    return report.job.status === "completed" ? 0 : 1;
  }
  neverBlockOnTerminal();
  return withWriteContext(options, command, run, { creates: true });
}

function warnOfEdits(store: FleetStore, configPath: string): void {
  const isSupervised = !isOtherConfig(store, store.ledger.read().config?.configPath, configPath);
  const edits = isSupervised && unloadedEdits(store);
  if (edits) warn(`${edits.detail}. Edits to its YAML take effect after: ${edits.fix}`);
}

function progressPrinter(store: FleetStore, options: RunOptions, leave: AbortSignal): Listener {
  return {
    onQueued: (jobId, reason) => note(oneLine(`${jobId} waits for a worker: ${reason}`)),
    async onRunning(jobId, worker) {
      if (options.json || options.quiet) return;
      note(dim(`${jobId} started${worker ? ` on ${oneLine(worker)}` : ""}`));
      await showOutput(store, jobId, leave);
    },
    onSlowHook: (title) => note(dim(plain(`Waiting for the hook ${title}. Ctrl-C leaves it to go on alone.`))),
    onEnded: (report) => options.json || printEnd(report, options),
    onRetryWait: (reason) => note(plain(`The next attempt waits. ${reason}`)),
  };
}

/** Returns a signal that aborts once the user no longer wants to wait for output, hooks or retries. */
function cancelOnSignals(context: WriteContext, currentId: () => Promise<string>): AbortSignal {
  const leave = new AbortController();
  let signals = 0;
  const cancelCurrent = async () => {
    const isFirst = signals++ === 0;
    const jobId = await currentId().catch(() => undefined);
    if (!jobId) return;
    const { job, retry } = await getJob.callUnchecked(context, { jobId });
    const isRunning = job.status === "running";
    if (isRunning && isFirst) note("Cancelling. Ctrl-C again kills it.");
    else leave.abort();
    if (isRunning || retry?.status === "planned")
      await cancel.call(context, { jobId, graceMs: isFirst ? undefined : 0, sparesHooks: true });
    // The job has ended, and this process is only waiting to write output that nobody is reading.
    else if (signals > 1) process.exit(1);
  };
  const onSignal = () => cancelCurrent().catch((error: Error) => warn(error.message));
  // A closed terminal does not cancel the job. This process keeps running to record the job's end.
  process
    .on("SIGINT", onSignal)
    .on("SIGTERM", onSignal)
    .on("SIGHUP", () => {});
  return leave.signal;
}

/** The job's answer goes to stdout and all else to stderr, so that the answer can be piped. */
async function showOutput(store: FleetStore, jobId: string, signal: AbortSignal): Promise<void> {
  const stream = new JobOutputStream(store, jobId, true);
  signal.addEventListener("abort", () => stream.feed.end("now"));
  for await (const outputs of stream.follow()) {
    if (signal.aborted) return;
    for (const { type, text, bytes } of outputs) {
      // A command's stdout may be a patch or an archive, so it is sanitized only for a terminal.
      if (type === "stdout" || type === "assistant") await write(bytes && !process.stdout.isTTY ? bytes : plain(text));
      else await write(type === "stderr" ? plain(text) : dim(plain(text)), "stderr");
    }
  }
}

function printEnd({ job, failure, hooks, retry }: JobReport, { quiet }: RunOptions): void {
  // Where the job's stderr was not shown, its last line is the likeliest explanation.
  const error = job.error && quiet ? failure : job.error;
  const cost = job.usage?.total_cost_usd ? `, for ${costText(job)}` : "";
  const summary = plain(`${job.id} ${job.status} after ${durationText(job)}${cost}${error ? `: ${error}` : ""}`);
  note(job.status === "completed" ? dim(summary) : red(summary));
  if (job.denied_tools.length > 0)
    warn(`It was denied ${job.denied_tools.join(", ")}. See allowed_tools and permission_mode.`);
  for (const { status, text } of hooks) if (status === "failed" || status === "lost") warn(text);
  if (retry?.dueAt) note(`It is tried again ${relativeTime(retry.dueAt)}. Ctrl-C drops that.`);
}

async function printEndAsJson(
  context: WriteContext,
  { job, failure }: JobReport,
  { quiet }: RunOptions,
): Promise<void> {
  const output = quiet ? undefined : await getOutput.call(context, { jobId: job.id });
  printJson({
    success: job.status === "completed",
    job: jobJson({ ...job, error: job.error && (failure ?? job.error) }),
    ...(output && { output: output.text, outputTruncated: !output.isWhole }),
  });
}
