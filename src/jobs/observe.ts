import { ended } from "../commands/endings.js";
import { isOver } from "../commands/runs.js";
import { fleetProjection } from "../projections/fleet.js";
import type { FleetState } from "../projections/fleet-state.js";
import type { Job } from "../projections/job.js";
import { readWithDeferred } from "../state/deferred.js";
import type { FleetStore } from "../state/fleet-store.js";
import { orphansOf } from "./orphans.js";
import { outcomeOf } from "./outcome.js";

export interface Observation {
  state: FleetState;
  /** The jobs that the ledger has as running, with an `end` on those that are really over. */
  live: Map<string, Job>;
}

/** The fleet as a reader should show it: the ledger, corrected for jobs that ended with nobody watching. */
export async function observe(store: FleetStore): Promise<Observation> {
  const seenOver = await unrecordedEnds(store, readWithDeferred(store).jobs.values());
  const recorded = readWithDeferred(store);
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

/** Orphans that the process table and the exit file show to be over, each with the end that an adopter will record. */
export async function unrecordedEnds(store: FleetStore, jobs: Iterable<Job>): Promise<Job[]> {
  const over: Job[] = [];
  for (const job of orphansOf(store, jobs)) {
    if (job.start.remote) continue;
    const run = store.runOf(job);
    const seen = run.inspect();
    if (!isOver(seen) || (job.stop && run.hasProcesses())) continue;
    // If a container's client did not exit cleanly, only the engine knows the container's state.
    const { exit } = seen;
    if (job.start.container && (!exit || (exit.ran && exit.code !== 0))) continue;
    const outcome = store.host.recordedOutcomes?.[job.start.jobId] ?? (await outcomeOf(store, job, exit));
    over.push({ ...job, end: ended(job.start, outcome) });
  }
  return over;
}
