import { stopFleet } from "../../operations/stop.js";
import { livingSupervisor } from "../../state/outline.js";
import { plural } from "../shared/format.js";
import { note, print, printJson } from "../shared/terminal.js";
import type { FleetOptions } from "./support/open.js";
import { withWriteContext } from "./support/write-context.js";

export async function stop(options: FleetOptions & { timeout: number; force?: boolean }): Promise<void> {
  const { timeout, force, json } = options;
  const result = await withWriteContext(options, "stop", (context) => {
    const state = context.store.ledger.read();
    if (livingSupervisor(context.store, state) && state.jobs.size > 0 && !force && !json)
      note(`Running jobs get up to ${timeout} s to finish.`);
    return stopFleet.call(context, { timeoutMs: Math.min(timeout * 1000, Number.MAX_SAFE_INTEGER), force });
  });
  if (json) return printJson({ success: true, ...result });
  print(result.wasRunning ? `Stopped the fleet (pid ${result.pid}).` : "The fleet is not running.");
  printLeft("running", result.runningJobs);
  printLeft("queued", result.queuedJobs);
}

function printLeft(phase: string, jobIds: string[]): void {
  if (jobIds.length > 0)
    print(`Still ${phase}, ${plural(jobIds.length, "job")} that \`herdbook cancel\` can stop: ${jobIds.join(", ")}`);
}
