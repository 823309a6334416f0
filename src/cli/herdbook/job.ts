import { describeEvent } from "../../audit/logs/describe.js";
import { entryOfOutput } from "../../audit/logs/entries.js";
import { outputSoFar } from "../../audit/logs/stream.js";
import { explainFailure, metadataOf } from "../../jobs/metadata.js";
import { observeJob } from "../../jobs/queries.js";
import { fields, localTime } from "../shared/format.js";
import { jsonLine, print, printJson, write } from "../shared/terminal.js";
import { type FleetOptions, openStore } from "./support/open.js";
import { costText, durationText, jobJson, statusText, triggerText } from "./text/job-view.js";
import { logLines } from "./text/log-lines.js";

export async function job(options: FleetOptions & { logs?: boolean }, jobId: string): Promise<void> {
  const store = await openStore(options, "job");
  const found = await observeJob(store, jobId);
  const job = metadataOf(store, found);
  const { usage } = job;
  if (options.json && !options.logs) return printJson({ job: jobJson(job) });
  const cached = usage && usage.cache_read_input_tokens + usage.cache_creation_input_tokens;
  const details = fields({
    Job: job.id,
    Agent: job.agent,
    Status: statusText(job),
    Error: job.error && explainFailure(store, found),
    Trigger: triggerText(job),
    "Forked from": job.forked_from,
    "Retry of": job.retry_of,
    Retry: found.retry && describeEvent(found.retry)[1],
    "Work items": job.work_items.join(", "),
    Started: localTime(job.started_at),
    [found.end ? "Took" : job.remote_state === "queued" ? "Queued for" : "Running for"]: durationText(job),
    "Exit status": job.exit_code,
    Worker: job.worker,
    Waiting: found.wait,
    "Late result": found.lateEnd && describeEvent(found.lateEnd)[1],
    Directory: job.working_directory,
    Session: job.session_id,
    Turns: usage?.num_turns,
    Tokens: usage && `${usage.input_tokens} in, ${usage.output_tokens} out, ${cached} cached`,
    Cost: costText(job),
    "Denied tools": job.denied_tools.join(", "),
    Hooks: found.hooks
      ?.flatMap(({ end }) => (end && end.status !== "interrupted" ? `${end.title} ${end.status}` : []))
      .join(", "),
    Prompt: job.prompt,
    Summary: job.summary,
    Output: found.prunedAt
      ? `pruned at ${localTime(found.prunedAt)}`
      : found.end?.reason === "not_started"
        ? undefined
        : job.output_file,
  });
  if (!options.logs) return print(details);
  await write(options.json ? jsonLine({ job: jobJson(job) }) : `${details}\n\n`);
  for await (const outputs of outputSoFar(store, found)) {
    const entries = outputs.map((output) => entryOfOutput(found, output));
    if (!(await write(logLines(entries, options.json)))) return;
  }
}
