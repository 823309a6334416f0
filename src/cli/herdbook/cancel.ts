import { DEFAULT_GRACE_MS } from "../../commands/jobs.js";
import { cancelJob } from "../../jobs/cancel.js";
import { statusOf } from "../../projections/job.js";
import { requireJob } from "../../state/job-history.js";
import { confirm, note, plain, print, printJson } from "../shared/terminal.js";
import { type FleetOptions, openStore } from "./support/open.js";
import { whileWatching } from "./support/watching.js";

export async function cancel(
  options: FleetOptions & { force?: boolean; yes?: boolean },
  jobId: string,
): Promise<number> {
  const store = await openStore(options, "cancel");
  const { start, end } = requireJob(store, jobId);
  if (!end && !(await confirm(`Cancel ${jobId} of agent ${start.agent}?`, options))) {
    note("It was left running.");
    return 1;
  }
  const request = { jobId, graceMs: options.force ? 0 : DEFAULT_GRACE_MS, abandonUnseen: options.force };
  const result = await whileWatching(store, (watcher) => cancelJob(store, watcher, request));
  const subject = result.jobId === jobId ? jobId : `${result.jobId} (a later attempt of ${jobId})`;
  const last = requireJob(store, result.jobId);
  const messages = {
    graceful: `Cancelled ${subject}.`,
    forced: `Cancelled ${subject}, with SIGKILL.`,
    already_stopped: `${subject} had already ended${last.end ? `: ${statusOf(last)}` : ""}.${last.retry?.type === "retry.dropped" ? " It will not be tried again." : ""}`,
  };
  if (options.json) printJson(result);
  else if (result.cancelledHooks)
    print(
      plain(`${subject} had ended: ${statusOf(last)}. Cancelled its shell hooks: ${result.cancelledHooks.join(", ")}.`),
    );
  else if (!end && last.end?.reason === "lost")
    print(
      `${subject} is recorded as lost. It may still be running${last.assignment ? ", and is stopped if its worker returns" : ""}.`,
    );
  else print(messages[result.terminationType]);
  if (result.unrecorded && !options.json) note("The disk is full, so that is recorded once there is room.");
  return 0;
}
