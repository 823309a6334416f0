import { prune as pruneOutput } from "../../operations/prune.js";
import { durationOf } from "../shared/duration-option.js";
import { plural } from "../shared/format.js";
import { print, printJson } from "../shared/terminal.js";
import type { FleetOptions } from "./support/open.js";
import { withWriteContext } from "./support/write-context.js";

export async function prune(options: FleetOptions & { olderThan?: string; dryRun?: boolean }): Promise<void> {
  // Checked here too, so that the error names the flag.
  if (options.olderThan !== undefined) durationOf("--older-than", options.olderThan);
  const { dryRun, olderThan, jobIds, bytes } = await withWriteContext(options, "prune", (context) =>
    pruneOutput.call(context, { olderThan: options.olderThan, dryRun: options.dryRun }),
  );
  if (options.json) return printJson({ dryRun, jobIds, bytes });
  if (jobIds.length === 0) return print(`No job that ended over ${olderThan} ago has output left.`);
  const size = bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${Math.round(bytes / 1e6).toLocaleString("en-US")} MB`;
  print(
    `${dryRun ? "Would remove" : "Removed"} the output of ${plural(jobIds.length, "job")} (${size}). The ledger keeps their records.`,
  );
}
