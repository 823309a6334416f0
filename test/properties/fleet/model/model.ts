import { Placement } from "../../../../src/cluster/placement.js";
import { fleetEvent } from "../../../../src/events/fleet.js";
import { fleetProjection } from "../../../../src/projections/fleet.js";
import { evolveJob } from "../../../../src/projections/job.js";
import { fold } from "../../../support/fleet-model.js";

/** A fleet's ledger, written by the real deciders, beside what really happened outside it. */
export class FleetModel {
  state = fleetProjection.initial();
  commits = [];
  /** The events of each commit, as the text that they were written as. */
  written = [];
  /** Each with the time and the `seq` of its commit. */
  events = [];
  /** By id, every job that there has been. */
  jobs = new Map();

  now = Date.parse("2027-11-07T03:00:00Z");
  /** This never goes back. */
  elapsedMs = 0;
  watchingSince = this.now;

  /** By job id or a step's run id, each program as it really is. */
  runs = new Map();
  /** Each request that was put to `startJob`, with the number of events before it and whether it started. */
  attempts = [];
  /** Each answer of `nextStep`, with what it was shown. */
  looks = [];
  /** What some process decided to do earlier, and may yet do or do again. */
  leftovers = [];
  cluster = { placement: new Placement(), grants: [], runs: [], results: [] };
  /** Set once nothing more is to go wrong. */
  isCalm = false;
  #lastId = 0;

  get at() {
    return new Date(this.now).toISOString();
  }

  newId(kind) {
    return `${kind}-${++this.#lastId}`;
  }

  pass(ms) {
    this.now += ms;
    this.elapsedMs += Math.max(0, ms);
  }

  /** Whether there was anything to commit. */
  commit(decided) {
    if (decided.length === 0) return false;
    this.written.push(JSON.stringify(decided.map((event) => fleetEvent.parse(event))));
    const events = JSON.parse(this.written.at(-1));
    const commit = { seq: this.commits.length + 1, at: this.at, events };
    this.commits.push(commit);
    fold([commit], this.state);
    for (const event of events) {
      this.events.push({ ...event, now: this.now, seq: commit.seq });
      if (event.jobId) this.jobs.set(event.jobId, evolveJob(this.jobs.get(event.jobId), event, commit));
    }
    return true;
  }

  /** Does it now, or leaves it to a process that is slow. Either way it may be done again later. */
  soonOrLate(random, work) {
    this.leftovers.push(work);
    return (this.isCalm || random.chance(0.9)) && work();
  }

  eventsOf(...types) {
    return this.events.filter(({ type }) => types.includes(type));
  }
}
