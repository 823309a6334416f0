import { cancel as cancelJob } from "../../operations/cancel.js";
import { getJob } from "../../operations/job.js";
import { confirm, note, plain, print, printJson } from "../shared/terminal.js";
import type { FleetOptions } from "./support/open.js";
import { withWriteContext } from "./support/write-context.js";

export function cancel(options: FleetOptions & { force?: boolean; yes?: boolean }, jobId: string): Promise<number> {
  return withWriteContext(options, "cancel", async (context) => {
    const { job } = await getJob.callUnchecked(context, { jobId });
    const wasRunning = job.status === "running";
    if (wasRunning && !(await confirm(`Cancel ${jobId} of agent ${job.agent}?`, options))) {
      note("It was left running.");
      return 1;
    }
    const result = await cancelJob.call(context, { jobId, force: options.force });
    const subject = result.jobId === jobId ? jobId : `${result.jobId} (a later attempt of ${jobId})`;
    const { job: last, retry } = await getJob.callUnchecked(context, { jobId: result.jobId });
    const messages = {
      graceful: `Cancelled ${subject}.`,
      forced: `Cancelled ${subject}, with SIGKILL.`,
      already_stopped: `${subject} had already ended${last.finished_at ? `: ${last.status}` : ""}.${retry?.status === "dropped" ? " It will not be tried again." : ""}`,
    };
    if (options.json) printJson(result);
    else if (result.cancelledHooks)
      print(
        plain(`${subject} had ended: ${last.status}. Cancelled its shell hooks: ${result.cancelledHooks.join(", ")}.`),
      );
    else if (wasRunning && last.exit_reason === "lost")
      print(
        `${subject} is recorded as lost. It may still be running${last.worker ? ", and is stopped if its worker returns" : ""}.`,
      );
    else print(messages[result.terminationType]);
    if (result.unrecorded && !options.json) note("The disk is full, so that is recorded once there is room.");
    return 0;
  });
}
