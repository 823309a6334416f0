import { observe } from "../jobs/observe.js";
import { isQueued } from "../projections/job.js";
import { stopRunningFleet } from "../supervisor/stop-request.js";
import { writeOperation } from "./operation.js";

const DEFAULT_TIMEOUT_MS = 30_000;

export const stopFleet = writeOperation({
  description: "Stop the fleet's supervisor, whichever process that is, and list the jobs that are left",
  input: ({ optional, wholeNumber, flag }) => ({
    timeoutMs: optional(
      wholeNumber(0, `How long jobs get before they are cancelled. ${DEFAULT_TIMEOUT_MS} unless given`),
    ),
    force: optional(flag("Kill the supervisor at once, and leave its jobs running")),
  }),
  // Orphans are adopted after the stop, since killing the supervisor creates more of them.
  adoptsOrphans: false,
  async run({ store, watcher }, { timeoutMs = DEFAULT_TIMEOUT_MS, force = false }) {
    const pid = await stopRunningFleet(store, { timeoutMs, force });
    await watcher.adoptOrphans();
    const left = [...(await observe(store)).state.jobs.values()];
    const idsOf = (queued: boolean) => left.filter((job) => isQueued(job) === queued).map(({ start }) => start.jobId);
    return { wasRunning: pid !== undefined, pid: pid ?? null, runningJobs: idsOf(false), queuedJobs: idsOf(true) };
  },
});
