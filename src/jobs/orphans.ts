import { isSameProcess } from "../events/process-identity.js";
import { entryIn } from "../projections/entry.js";
import type { Job } from "../projections/job.js";
import { awaitsWatcher, isHandledRemotely, runningHook } from "../projections/job.js";
import type { FleetStore } from "../state/fleet-store.js";

/** A watcher that is this late to act is assumed to be suspended, as by Ctrl-Z, or dead in another pid namespace. */
const LONGEST_NEGLECT_MS = 3000;
/** Extra time for an adopter, which may be reading long output. Two adopters must not take turns forever. */
const ADOPTER_ALLOWANCE_MS = 30_000;

/** The jobs that need a watcher and have none. */
export function orphansOf(store: FleetStore, jobs: Iterable<Job>): Job[] {
  const { processes, clock } = store.host;
  // Most jobs share one watcher, and a look at the process table is not free.
  const deaths = new Map<string, boolean>();
  const isDead = (watcher: Job["watcher"]) =>
    entryIn(deaths, Object.values(watcher).join(), () => processes.liveness(watcher) === "dead");
  return [...jobs].filter((job) => {
    if (awaitsWatcher(job)) return true;
    if (isHandledRemotely(job) || isSameProcess(job.watcher, processes.self)) return false;
    return isDead(job.watcher) || clock.now() - neededWatcherSince(store, job) > LONGEST_NEGLECT_MS;
  });
}

/** The time at which the job's current watcher should have recorded its end, or stopped it for its timeout. */
function neededWatcherSince(store: FleetStore, job: Job): number {
  const { start, startedAt, adoptedAt, stop } = job;
  const never = Number.POSITIVE_INFINITY;
  if (job.end) {
    const hook = runningHook(job)?.start;
    return hook
      ? Math.max(Date.parse(hook.at) + hook.timeoutMs, Date.parse(adoptedAt ?? hook.at)) + ADOPTER_ALLOWANCE_MS
      : never;
  }
  if (start.remote) return never;
  const exitedAt = store.folderOf(start.jobId).readExit()?.atMs ?? never;
  const due = stop ? exitedAt + stop.graceMs : Math.min(exitedAt, Date.parse(startedAt) + (start.timeoutMs ?? never));
  return adoptedAt ? Math.max(due, Date.parse(adoptedAt) + ADOPTER_ALLOWANCE_MS) : due;
}
