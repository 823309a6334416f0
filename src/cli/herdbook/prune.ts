import { InvalidArgumentError } from "../../errors/base.js";
import { releaseReserve, shortageAt } from "../../state/disk-room.js";
import { pruneOutput } from "../../supervisor/retention.js";
import { durationOf } from "../shared/duration-option.js";
import { plural } from "../shared/format.js";
import { print, printJson } from "../shared/terminal.js";
import type { FleetOptions } from "./support/open.js";
import { configInUse, openStore } from "./support/open.js";
import { whileWatching } from "./support/watching.js";

export async function prune(options: FleetOptions & { olderThan?: string; dryRun?: boolean }): Promise<void> {
  const store = await openStore(options, "prune");
  const age = options.olderThan ?? (await configInUse(options, store)).config.fleet.retention?.job_output;
  if (age === undefined) {
    throw new InvalidArgumentError("Say how old, as in --older-than 30d, or set retention.job_output in the config.");
  }
  const ageMs = durationOf("--older-than", age);
  if (!options.dryRun && shortageAt(store.host.disk, store.stateDir)) {
    // The job that filled the disk can be pruned only once its end is recorded.
    releaseReserve(store);
    await whileWatching(store, (watcher) => watcher.adoptOrphans());
  }
  const { jobIds, bytes } = await pruneOutput(store, ageMs, { isDryRun: options.dryRun });
  if (options.json) return printJson({ dryRun: options.dryRun ?? false, jobIds, bytes });
  if (jobIds.length === 0) return print(`No job that ended over ${age} ago has output left.`);
  const size = bytes < 1e6 ? `${Math.ceil(bytes / 1e3)} kB` : `${Math.round(bytes / 1e6).toLocaleString("en-US")} MB`;
  print(
    `${options.dryRun ? "Would remove" : "Removed"} the output of ${plural(jobIds.length, "job")} (${size}). The ledger keeps their records.`,
  );
}
