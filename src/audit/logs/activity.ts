import { Alarm } from "../../common/alarm.js";
import { pause } from "../../common/clock.js";
import type { FleetEvent } from "../../events/fleet.js";
import type { JobStarted } from "../../events/job.js";
import { unrecordedEnds } from "../../jobs/observe.js";
import { OutputTail, type TimedOutput } from "../../jobs/output.js";
import { evolveJob, type Job } from "../../projections/job.js";
import type { FleetStore } from "../../state/fleet-store.js";
import type { Position } from "../../store/chain.js";

export type Activity =
  /** `job` is the job's state after that event. */
  | { kind: "event"; event: FleetEvent; at: string; job?: Job }
  | { kind: "output"; job: Job; outputs: TimedOutput[] }
  | { kind: "commit"; seq: number };

export interface FeedOptions {
  follows?: (start: JobStarted) => boolean;
  /** While it returns false, output is left unread. */
  wantsOutput?: () => boolean;
  inChunks?: boolean;
  /** A background feed does not keep the process alive. */
  background?: boolean;
}

const OUTPUT_POLL_MS = 25;
const ORPHAN_POLL_MS = 500;
const IDLE_MS = 3_600_000;
const COMMITS_PER_READ = 256;

/**
 * What happens in a fleet from the moment this is made, whichever process does it: events in ledger order,
 * with each job's output between its start and its end. It holds positions and no backlog.
 */
export class ActivityFeed {
  readonly running = new Map<string, { job: Job; tail: OutputTail }>();
  readonly began: Position;
  readonly #alarm: Alarm;
  #position: Position;
  #ending: "drain" | "now" | undefined;
  #orphansCheckedAt = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly store: FleetStore,
    private readonly options: FeedOptions = {},
  ) {
    this.#alarm = new Alarm(store.host.clock);
    for (const job of store.ledger.read().jobs.values()) this.#track(job);
    this.began = store.ledger.head;
    this.#position = this.began;
  }

  wake(): void {
    this.#alarm.ring();
  }

  /** `drain` first gives what has already been committed. */
  end(how: "drain" | "now"): void {
    this.#ending = this.#ending === "now" ? "now" : how;
    this.wake();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<Activity> {
    const { ledger, host } = this.store;
    const unfollow = ledger.follow(this.#alarm.ring);
    try {
      // Yield to the event loop first, so that a caller that has just started a job can add its output listeners.
      await pause(host.clock);
      while (this.#ending !== "now") {
        const isLastRound = this.#ending === "drain";
        const hadCommits = yield* this.#newCommits();
        const hadOutput = yield* this.#newOutput();
        if (!hadCommits && isLastRound) return;
        if (!hadCommits) yield* this.#unrecordedEnds();
        await this.#alarm.sleep(hadCommits || hadOutput ? 0 : this.#idleMs(), this.options);
      }
    } finally {
      unfollow();
    }
  }

  async *#newCommits(): AsyncGenerator<Activity, boolean> {
    const { ledger } = this.store;
    ledger.read();
    const links = ledger.commitsAfter(this.#position).take(COMMITS_PER_READ).toArray();
    for (const { commit, after } of links) {
      for (const event of commit.events) {
        // Skip jobs imported from herdctl. Their ends match no tracked job, so they are skipped too.
        if (event.type === "job.started" && event.imported) continue;
        const tracked = "jobId" in event ? this.running.get(event.jobId) : undefined;
        const job = evolveJob(tracked?.job, event, commit);
        if (tracked && job) tracked.job = job;
        else if (job) this.#track(job);
        if (event.type !== "job.ended") yield { kind: "event", event, at: commit.at, job };
        else if (job) yield* this.#finish(job, commit.at);
      }
      this.#position = after;
      yield { kind: "commit", seq: commit.seq };
    }
    return links.length > 0;
  }

  *#newOutput(): Generator<Activity, boolean> {
    let found = false;
    for (const { job, tail } of this.running.values()) {
      const outputs = this.#wantsOutput() && tail.read(false);
      if (outputs) yield { kind: "output", job, outputs };
      found ||= Boolean(outputs);
    }
    return found;
  }

  async *#unrecordedEnds(): AsyncGenerator<Activity> {
    const now = this.store.host.clock.monotonic();
    if (now - this.#orphansCheckedAt < ORPHAN_POLL_MS) return;
    this.#orphansCheckedAt = now;
    const jobs = Array.from(this.running.values(), ({ job }) => job);
    for (const job of await unrecordedEnds(this.store, jobs))
      yield* this.#finish(job, job.end?.endedAt ?? job.startedAt);
  }

  async *#finish(job: Job, at: string): AsyncGenerator<Activity> {
    const tail = this.running.get(job.start.jobId)?.tail;
    this.running.delete(job.start.jobId);
    while (tail && this.#wantsOutput() && this.#ending !== "now") {
      const outputs = tail.read(true);
      if (!outputs) break;
      yield { kind: "output", job, outputs };
      await pause(this.store.host.clock);
    }
    if (job.end) yield { kind: "event", event: job.end, at, job };
  }

  #track(job: Job): void {
    if (this.options.follows?.(job.start) === false) return;
    this.running.set(job.start.jobId, { job, tail: new OutputTail(this.store, job, this.options.inChunks) });
  }

  #wantsOutput(): boolean {
    return this.options.wantsOutput?.() ?? true;
  }

  #idleMs(): number {
    if (this.running.size === 0) return IDLE_MS;
    // Each poll costs two system calls per job, so poll less often when many jobs are running.
    return this.#wantsOutput() ? OUTPUT_POLL_MS + this.running.size : ORPHAN_POLL_MS;
  }
}
