import { cancelJob } from "../../fleet/jobs/cancel.js";
import { requireJob } from "../../fleet/jobs/history.js";
import { DEFAULT_GRACE_MS } from "../../fleet/jobs/watch.js";
import { statusOf } from "../../projections/job.js";
import { type FleetOptions, openStore } from "../open.js";
import { confirm, note, print, printJson } from "../terminal.js";
import { whileWatching } from "../watching.js";

export async function cancel(
  options: FleetOptions & { force?: boolean; yes?: boolean },
  jobId: string,
): Promise<number> {
  const store = await openStore(options, "cancel");
  const { start, end, retry } = requireJob(store, jobId);
  const mayAsk = process.stdin.isTTY && !options.yes && !options.json && !end;
  if (mayAsk && !(await confirm(`Cancel ${jobId} of agent ${start.agent}?`))) {
    note("It was left running.");
    return 1;
  }
  const request = { jobId, graceMs: options.force ? 0 : DEFAULT_GRACE_MS, abandonUnseen: options.force };
  const result = await whileWatching(store, (watcher) => cancelJob(store, watcher, request));
  const messages = {
    graceful: `Cancelled ${jobId}.`,
    forced: `Cancelled ${jobId}, with SIGKILL.`,
    already_stopped: `${jobId} had already ended: ${statusOf(requireJob(store, jobId))}.${retry?.type === "retry.planned" ? " It will not be tried again." : ""}`,
  };
  if (options.json) printJson(result);
  else print(messages[result.terminationType]);
  return 0;
}
