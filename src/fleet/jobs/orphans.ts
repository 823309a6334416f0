import { ended } from "../../commands/endings.js";
import { isSameProcess } from "../../events/process-identity.js";
import { type FleetState, fleetProjection } from "../../projections/fleet.js";
import type { Job } from "../../projections/job.js";
import { awaitsWatcher, isAway, runningHook } from "../../projections/job.js";
import type { FleetStore } from "../store.js";
import { outcomeOf } from "./outcome.js";

/** A watcher that is this late to act is suspended, as by Ctrl-Z, or out of sight and gone. */
const LONGEST_NEGLECT_MS = 3000;
/** More, for one that has adopted the job: it may be reading a long output, and two must not take turns for ever. */
const ADOPTER_ALLOWANCE_MS = 30_000;

/** The jobs that need a watcher and have none. */
export function orphansOf(store: FleetStore, jobs: Iterable<Job>): Job[] {
  const { processes, clock } = store.host;
  const isDead = memoize((watcher: Job["watcher"]) => processes.liveness(watcher) === "dead");
  return [...jobs].filter((job) => {
    if (awaitsWatcher(job)) return true;
    if (isAway(job) || isSameProcess(job.watcher, processes.self)) return false;
    return isDead(job.watcher) || clock.now() - neededWatcherSince(store, job) > LONGEST_NEGLECT_MS;
  });
}

/** Since when its present watcher should have recorded its end, or stopped it for its timeout. */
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

/** Orphans that the process table and the exit file show to be over, each with the end that an adopter will record. */
export async function unrecordedEnds(store: FleetStore, jobs: Iterable<Job>): Promise<Job[]> {
  const over: Job[] = [];
  for (const job of orphansOf(store, jobs)) {
    if (job.start.remote) continue;
    const run = store.runOf(job);
    const seen = run.inspect();
    if ((seen.state !== "exited" && seen.state !== "vanished") || (job.stop && run.hasProcesses())) continue;
    // Only its engine can say more of a container whose client did not end well.
    if (job.start.container && !(seen.state === "exited" && (!seen.exit.ran || seen.exit.code === 0))) continue;
    const outcome =
      store.host.recordedOutcomes?.[job.start.jobId] ??
      (await outcomeOf(store, job, seen.state === "exited" ? seen.exit : undefined));
    over.push({ ...job, end: ended(job.start, outcome) });
  }
  return over;
}

export interface Observation {
  state: FleetState;
  /** The jobs that the ledger has as running, with an `end` on those that are really over. */
  live: Map<string, Job>;
}

/** The fleet as a reader should show it: the ledger, corrected for jobs that ended with nobody watching. */
export async function observe(store: FleetStore): Promise<Observation> {
  const seenOver = await unrecordedEnds(store, store.ledger.read().jobs.values());
  const recorded = store.ledger.read();
  const live = new Map(recorded.jobs);
  const over = seenOver.filter(({ start }) => live.has(start.jobId));
  if (over.length === 0) return { state: recorded, live };
  const state = structuredClone(recorded);
  for (const job of over) {
    live.set(job.start.jobId, job);
    if (job.end) fleetProjection.evolve(state, job.end, { seq: store.ledger.head.seq, at: job.end.endedAt });
  }
  return { state, live };
}

/** Most jobs share one watcher, and a look at the process table is not free. */
function memoize<Value extends object>(test: (value: Value) => boolean): (value: Value) => boolean {
  const answers = new Map<string, boolean>();
  return (value) => {
    const key = Object.values(value).join();
    if (!answers.has(key)) answers.set(key, test(value));
    return answers.get(key) === true;
  };
}
