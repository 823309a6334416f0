import { DURATION_EXPECTED, parseDuration } from "../config/duration.js";
import { InvalidArgumentError } from "../errors/base.js";
import { releaseReserve, shortageAt } from "../state/disk-room.js";
import { pruneOutput } from "../supervisor/retention.js";
import { writeOperation } from "./operation.js";

export const prune = writeOperation({
  description: "Remove the output of old jobs. The ledger keeps their records",
  input: ({ optional, text, flag }) => ({
    olderThan: optional(text("How long ago they ended, such as 30d. retention.job_output in the config unless given")),
    dryRun: optional(flag("Only say what would be removed")),
  }),
  // A dry run must change nothing, and on a full disk space must be freed before orphans can be adopted.
  adoptsOrphans: false,
  async run({ store, watcher, loadConfig }, { olderThan, dryRun = false }) {
    const age = olderThan ?? (await loadConfig()).config.fleet.retention?.job_output;
    if (age === undefined) {
      throw new InvalidArgumentError("Say how old, as in --older-than 30d, or set retention.job_output in the config.");
    }
    const ageMs = parseDuration(age);
    if (ageMs === undefined) throw new InvalidArgumentError(`olderThan: ${DURATION_EXPECTED}, but found "${age}".`);
    if (!dryRun && shortageAt(store.host.disk, store.stateDir)) {
      // The job that filled the disk can be pruned only once its end is recorded.
      releaseReserve(store);
      await watcher.adoptOrphans();
    }
    return { dryRun, olderThan: age, ...(await pruneOutput(store, ageMs, { isDryRun: dryRun })) };
  },
});
