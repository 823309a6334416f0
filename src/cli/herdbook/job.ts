import { getJob } from "../../operations/job.js";
import { wholeOutput } from "../../operations/logs.js";
import { fields, localTime } from "../shared/format.js";
import { jsonLine, print, printJson, write } from "../shared/terminal.js";
import type { FleetOptions } from "./support/open.js";
import { readContext } from "./support/read-context.js";
import { costText, durationText, jobJson, statusText, triggerText } from "./text/job-view.js";
import { logLines } from "./text/log-lines.js";

export async function job(options: FleetOptions & { logs?: boolean }, jobId: string): Promise<void> {
  const context = await readContext(options, "job");
  const { job, phase, failure, retry, wait, lateResult, hooks, prunedAt } = await getJob.callUnchecked(context, {
    jobId,
  });
  const { usage } = job;
  if (options.json && !options.logs) return printJson({ job: jobJson(job) });
  const cached = usage && usage.cache_read_input_tokens + usage.cache_creation_input_tokens;
  const details = fields({
    Job: job.id,
    Agent: job.agent,
    Status: statusText(job),
    Error: job.error && failure,
    Trigger: triggerText(job),
    "Forked from": job.forked_from,
    "Retry of": job.retry_of,
    Retry: retry?.text,
    "Work items": job.work_items.join(", "),
    Started: localTime(job.started_at),
    [job.finished_at ? "Took" : phase === "queued" ? "Queued for" : "Running for"]: durationText(job),
    "Exit status": job.exit_code,
    Worker: job.worker,
    Waiting: wait,
    "Late result": lateResult,
    Directory: job.working_directory,
    Session: job.session_id,
    Turns: usage?.num_turns,
    Tokens: usage && `${usage.input_tokens} in, ${usage.output_tokens} out, ${cached} cached`,
    Cost: costText(job),
    "Denied tools": job.denied_tools.join(", "),
    Hooks: hooks.map(({ title, status }) => `${title} ${status}`).join(", "),
    Prompt: job.prompt,
    Summary: job.summary,
    Output: prunedAt
      ? `pruned at ${localTime(prunedAt)}`
      : job.exit_reason === "not_started"
        ? undefined
        : job.output_file,
  });
  if (!options.logs) return print(details);
  await write(options.json ? jsonLine({ job: jobJson(job) }) : `${details}\n\n`);
  for await (const entries of wholeOutput(context, jobId)) {
    if (!(await write(logLines(entries, options.json)))) return;
  }
}
