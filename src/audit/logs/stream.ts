import { pause } from "../../common/clock.js";
import { OutputTail, type TimedOutput } from "../../jobs/output.js";
import type { Job } from "../../projections/job.js";
import { fleetKey } from "../../projections/keys.js";
import type { Output } from "../../runtimes/program.js";
import type { FleetStore } from "../../state/fleet-store.js";
import { recordedJob, requireJob } from "../../state/job-history.js";
import { ActivityFeed } from "./activity.js";
import type { LogLevel } from "./describe.js";
import { entryOfEvent, entryOfOutput, LOG_LEVELS, type LogEntry, levelOfOutput, timeOf } from "./entries.js";

export interface LogQuery {
  level: LogLevel;
  agent?: string;
  jobId?: string;
  /** How many past entries come first. */
  history: number;
  withoutOutput?: boolean;
}

/** A log's recent entries followed by live ones, with no gap or duplicate between them. */
export class LogStream {
  readonly feed: ActivityFeed;
  /** The last entries before the stream was opened, oldest first. */
  readonly past: LogEntry[];
  readonly #isOver: boolean;

  constructor(
    private readonly store: FleetStore,
    private readonly query: LogQuery,
  ) {
    if (query.jobId !== undefined) requireJob(store, query.jobId);
    this.feed = new ActivityFeed(store, {
      follows: ({ agent, jobId }) => this.#isAbout(agent, jobId),
      wantsOutput: () => query.level !== "error" && !query.withoutOutput,
    });
    this.#isOver = query.jobId !== undefined && this.feed.running.size === 0;
    this.past = this.#readPast();
  }

  /** Yields entries in batches. The log of a single job ends when that job ends. */
  async *follow(): AsyncGenerator<LogEntry[]> {
    if (this.past.length > 0) yield this.past;
    if (this.#isOver) return;
    for await (const activity of this.feed) {
      if (activity.kind === "output") {
        yield activity.outputs.filter(this.#wantsOutput).map((output) => entryOfOutput(activity.job, output));
      } else if (activity.kind === "event") {
        const entry = entryOfEvent(activity.event, activity.at);
        if (this.#wants(entry)) yield [entry];
        if (activity.event.type === "job.ended" && activity.event.jobId === this.query.jobId) return;
      }
    }
  }

  #readPast(): LogEntry[] {
    const { store, query } = this;
    const newestFirst: LogEntry[] = [];
    const room = () => Math.max(0, query.history - newestFirst.length);
    const addOutput = (job: Job, tail: OutputTail) => {
      if (query.level === "error") return;
      const outputs = tail.skipToEnd(room(), job.end !== undefined, this.#wantsOutput);
      for (const output of outputs.reverse()) newestFirst.push(entryOfOutput(job, output));
    };
    for (const { job, tail } of [...this.feed.running.values()].reverse()) addOutput(job, tail);
    if (room() === 0) return newestFirst.reverse();

    for (const { event, commit } of store.ledger.find(this.#keys(), { before: this.feed.began.offset })) {
      const entry = entryOfEvent(event, timeOf(event, commit.at));
      if (this.#wants(entry)) newestFirst.push(entry);
      const job =
        event.type === "job.ended" && this.#isAbout(event.agent, event.jobId) && recordedJob(store, event.jobId);
      if (job) addOutput(job, new OutputTail(store, job));
      if (room() === 0) break;
    }
    return newestFirst.reverse();
  }

  #keys(): string | string[] {
    const { jobId, agent, level } = this.query;
    if (jobId !== undefined) return fleetKey.job(jobId);
    return level === "error" ? [fleetKey.ended("failed", agent), fleetKey.fault(agent)] : fleetKey.agent(agent);
  }

  #isAbout(agent: string | undefined, jobId: string | undefined): boolean {
    return (this.query.agent ?? agent) === agent && (this.query.jobId ?? jobId) === jobId;
  }

  #wants({ level, agentName, jobId }: LogEntry): boolean {
    return this.#isAbout(agentName, jobId) && this.#reaches(level);
  }

  readonly #wantsOutput = (output: Output): boolean => this.#reaches(levelOfOutput(output));

  #reaches(level: LogLevel): boolean {
    return LOG_LEVELS.indexOf(level) >= LOG_LEVELS.indexOf(this.query.level);
  }
}

/** All of one job's output, from its first line until it ends. */
export class JobOutputStream {
  readonly feed: ActivityFeed;
  readonly job: Job;

  constructor(
    private readonly store: FleetStore,
    jobId: string,
    private readonly inChunks = false,
  ) {
    this.feed = new ActivityFeed(store, { follows: (start) => start.jobId === jobId, inChunks });
    this.job = this.feed.running.get(jobId)?.job ?? requireJob(store, jobId);
  }

  async *follow(): AsyncGenerator<TimedOutput[]> {
    if (this.job.end) return yield* outputSoFar(this.store, this.job, this.inChunks);
    for await (const activity of this.feed) {
      if (activity.kind === "output") yield activity.outputs;
      else if (activity.kind === "event" && activity.job?.end && activity.job.start.jobId === this.job.start.jobId)
        return;
    }
  }
}

export async function* outputSoFar(store: FleetStore, job: Job, inChunks = false): AsyncGenerator<TimedOutput[]> {
  const tail = new OutputTail(store, job, inChunks);
  for (let outputs = tail.read(true); outputs; outputs = tail.read(true)) {
    yield outputs;
    await pause(store.host.clock);
  }
}
