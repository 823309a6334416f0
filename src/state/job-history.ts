import { JobNotFoundError } from "../errors/fleet.js";
import { isoTime } from "../events/commit.js";
import type { FleetEvent } from "../events/fleet.js";
import type { JobEnded, JobStatus } from "../events/job.js";
import { evolveJob, type Job, statusOf } from "../projections/job.js";
import { fleetKey } from "../projections/keys.js";
import type { Found } from "../store/ledger.js";
import type { FleetStore } from "./fleet-store.js";

/** The events that say when a job ran. */
const TIMING_EVENTS: FleetEvent["type"][] = ["job.started", "job.assigned", "job.returned", "job.ended"];

export interface JobFilter {
  agent?: string;
  status?: JobStatus;
  /** Only jobs that started before this one. */
  before?: Job;
}

/** A job as the ledger has it now. */
export function requireJob(store: FleetStore, jobId: string): Job {
  const job = store.ledger.read().jobs.get(jobId) ?? recordedJob(store, jobId);
  if (!job) throw new JobNotFoundError(jobId);
  return job;
}

/** A job as of the last read of the ledger. */
export function recordedJob({ ledger }: FleetStore, jobId: string): Job | undefined {
  const found: Found<FleetEvent>[] = [];
  for (const entry of ledger.find(fleetKey.job(jobId))) {
    found.push(entry);
    if (entry.event.type === "job.started") break;
  }
  return foldBackward(found);
}

/** Jobs by start, newest first. `live` has the jobs recorded as running, some of which may be observed as ended. */
export function* jobsNewestFirst(store: FleetStore, live: Map<string, Job>, filter: JobFilter): Generator<Job> {
  const { agent, status, before } = filter;
  const bound = boundBefore(store, before);
  if (!status) return yield* inStartOrder(store, fleetKey.agent(agent), live, bound);
  const endedLater = before && status !== "running" ? endedSinceStartOf(store, live, before) : [];
  const waiting = [...live.values(), ...endedLater]
    .filter((job) => job.seq < bound.seq && statusOf(job) === status && (agent ?? job.start.agent) === job.start.agent)
    .sort((a, b) => a.seq - b.seq);
  if (status !== "running") yield* endedInStartOrder(store, fleetKey.ended(status, agent), waiting, bound);
  yield* waiting.reverse();
}

/** Jobs that start before `seq`, which are found in the commits before `offset`. */
interface Bound {
  seq: number;
  offset?: number;
}

function boundBefore({ ledger }: FleetStore, job: Job | undefined): Bound {
  if (!job) return { seq: Number.POSITIVE_INFINITY };
  for (const { event, offset } of ledger.find(fleetKey.job(job.start.jobId))) {
    // One commit can start several jobs.
    if (event.type === "job.started") return { seq: job.seq, offset: offset + 1 };
  }
  return { seq: job.seq };
}

/** The jobs that were running when this one started, and are no longer. */
function endedSinceStartOf(store: FleetStore, live: Map<string, Job>, { seq }: Job): Job[] {
  const running = [...store.ledger.stateAfter(Math.floor(seq)).jobs.keys()];
  return running.filter((jobId) => !live.has(jobId)).flatMap((jobId) => recordedJob(store, jobId) ?? []);
}

/** Reading backward, a job's start comes after all its other events, except for any that lie beyond the bound. */
function* inStartOrder(store: FleetStore, key: string, live: Map<string, Job>, bound: Bound): Generator<Job> {
  const passed = new Map<string, Found<FleetEvent>[]>();
  for (const found of store.ledger.find(key, { before: bound.offset })) {
    const { event } = found;
    if (!event.type.startsWith("job.") || !("jobId" in event)) continue;
    const events = [...(passed.get(event.jobId) ?? []), found];
    passed.set(event.jobId, events);
    if (event.type !== "job.started") continue;
    passed.delete(event.jobId);
    const folded = foldBackward(events);
    // A worker can report on a job long after its end.
    const isWhole = bound.offset === undefined || (folded?.end && !event.remote);
    const job = live.get(event.jobId) ?? (isWhole ? folded : recordedJob(store, event.jobId));
    if (job && job.seq < bound.seq) yield job;
  }
}

function foldBackward(newestFirst: Found<FleetEvent>[]): Job | undefined {
  return newestFirst.reduceRight<Job | undefined>((job, { event, commit }) => evolveJob(job, event, commit), undefined);
}

/** The index orders jobs by end. A job is yielded once no job that ended earlier can have started later. */
function* endedInStartOrder(store: FleetStore, key: string, waiting: Job[], bound: Bound): Generator<Job> {
  for (const { event, commit } of store.ledger.find(key, { before: bound.offset })) {
    for (let next = waiting.at(-1); next && next.seq >= commit.seq + 1; next = waiting.at(-1))
      yield waiting.pop() as Job;
    const job = recordedJob(store, (event as JobEnded).jobId);
    if (job && job.seq < bound.seq) waiting.splice(waiting.findLastIndex(({ seq }) => seq < job.seq) + 1, 0, job);
  }
}

/** Ordered by start, newest first. Reads back to `since`, and `slackMs` further in case the clock stepped back. */
export function* jobsEndedSince(
  store: FleetStore,
  live: Map<string, Job>,
  { since, slackMs, agent }: { since: number; slackMs: number; agent?: string },
): Generator<Job> {
  const isWanted = (end: JobEnded) => Date.parse(end.endedAt) >= since && end.agent === (agent ?? end.agent);
  yield* [...live.values()].filter(({ end }) => end && isWanted(end));
  // The events of each wanted job whose start has not been reached, newest first.
  const passed = new Map<string, Found<FleetEvent>[]>();
  const keys = agent === undefined ? TIMING_EVENTS.map(fleetKey.type) : fleetKey.agent(agent);
  const oldest = isoTime(since - slackMs);
  for (const found of store.ledger.find(keys)) {
    const { event, commit } = found;
    if (commit.at < oldest) break;
    if (event.type === "job.ended" && isWanted(event)) passed.set(event.jobId, []);
    if (!("jobId" in event) || !TIMING_EVENTS.includes(event.type)) continue;
    const events = passed.get(event.jobId);
    events?.push(found);
    if (!events || event.type !== "job.started") continue;
    passed.delete(event.jobId);
    yield foldBackward(events) as Job;
  }
  // Look up the remaining jobs by id, so that one week-long job does not cause the whole week to be read.
  yield* [...passed.keys()].flatMap((jobId) => recordedJob(store, jobId) ?? []).sort((a, b) => b.seq - a.seq);
}
