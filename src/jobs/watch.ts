import { endJob } from "../commands/jobs.js";
import type { Exit } from "../commands/runs.js";
import { isOver } from "../commands/runs.js";
import { Alarm } from "../common/alarm.js";
import { pause } from "../common/clock.js";
import { isDiskFull } from "../errors/disk.js";
import type { JobOutcome } from "../events/job.js";
import { isSameProcess } from "../events/process-identity.js";
import type { Job } from "../projections/job.js";
import { isAway } from "../projections/job.js";
import { watchedJob } from "../projections/running-jobs.js";
import { countdown } from "../runs/countdown.js";
import { commitDeferred, commitOrDefer, hasDeferred } from "../state/deferred.js";
import type { FleetStore } from "../state/fleet-store.js";
import { removePrivateFiles } from "../state/private-files.js";
import { Contained } from "./contained.js";
import { stopForLimit, terminateJob } from "./limits.js";
import { outcomeOf } from "./outcome.js";
import { keepForHooks } from "./steps/payload.js";
import type { HookRunner } from "./steps/runner.js";

/** How often an adopted job is looked at. A child of this process announces its exit, unless it leaves a daemon. */
const POLL_MS = 100;
const SLOW_POLL_MS = 1000;

/** The watching of one job: its timeout, its stopping, the record of its end, and its hooks. */
export class Watch {
  /** Resolves when the job's end is on record, or the job has another watcher. */
  readonly ended: Promise<void>;
  #markEnded = () => {};
  readonly #alarm: Alarm;
  #job: Job | undefined;
  #timeLeftMs: (() => number) | undefined;
  #termination: JobOutcome["termination"];
  #hasChild = false;
  #isAbandoned = false;
  #pid: number | undefined;
  #hooks: HookRunner | undefined;
  #contained: Contained | undefined;

  constructor(
    private readonly store: FleetStore,
    private readonly jobId: string,
    childExited?: Promise<unknown>,
  ) {
    this.#alarm = new Alarm(store.host.clock);
    this.ended = new Promise((resolve) => {
      this.#markEnded = resolve;
    });
    this.#hasChild = childExited !== undefined;
    childExited?.then(() => {
      this.#hasChild = false;
      this.#alarm.ring();
    });
  }

  /** Tells it what the ledger now says of the job: nothing, if the job has settled or the ledger cannot be read. */
  notice(job: Job | undefined): void {
    if (job === this.#job) return;
    this.#job = job;
    this.#alarm.ring();
  }

  /** Another process is to take the job over, though the disk is too full to record that yet. */
  abandon(): void {
    this.#isAbandoned = true;
    this.#alarm.ring();
  }

  /** For the user, who must find the job's processes if the ledger is lost. */
  get description(): string {
    return this.#pid ? `${this.jobId} (process group ${this.#pid})` : this.jobId;
  }

  /** Resolves when the job and its hooks have ended, or have another watcher. After a failure it can be called again. */
  async run(): Promise<void> {
    const { store, jobId } = this;
    // However fast the job, whoever started it has a turn to add listeners before its end is recorded.
    await pause(store.host.clock);
    while (!this.#isAbandoned) {
      const job = watchedJob(store.ledger.read(), jobId);
      this.#job = job;
      this.#pid ??= job?.start.process?.pid;
      if (!job) removePrivateFiles(store, jobId);
      if (!job || isAway(job) || !isSameProcess(job.watcher, store.host.processes.self)) return this.#markEnded();
      if (job.end) this.#markEnded();
      if (job.start.hooks) this.#hooks ??= new (await import("./steps/runner.js")).HookRunner(store, this.#alarm.ring);
      const hooksWaitMs = await this.#stepHooks(job);
      const waitMs = job.end || hooksWaitMs === 0 ? hooksWaitMs : Math.min(hooksWaitMs, await this.#step(job));
      if (waitMs > 0) await this.#alarm.sleep(waitMs);
    }
    this.#markEnded();
  }

  async #stepHooks(job: Job): Promise<number> {
    try {
      return (await this.#hooks?.step(job)) ?? Number.POSITIVE_INFINITY;
    } catch (error) {
      // A hook that waits for room must not keep the job's limits from being enforced.
      if (job.end || !isDiskFull(error)) throw error;
      return SLOW_POLL_MS;
    }
  }

  /** Does the next thing, and gives the time until there may be another. */
  async #step(job: Job): Promise<number> {
    const { store } = this;
    if (job.start.remote) return SLOW_POLL_MS;
    const { container, timeoutMs = Number.POSITIVE_INFINITY } = job.start;
    if (container) this.#contained ??= new Contained(store, job.start, container);
    this.#timeLeftMs ??= countdown(store.host.clock, job.startedAt, timeoutMs);
    const run = store.runOf(job);
    const seen = this.#contained ? await this.#contained.inspect(run) : run.inspect();
    const { exit } = seen;
    const finishedByItself = exit && !(exit.ran && exit.signalled);
    const isStopping = job.stop !== undefined || this.#termination !== undefined;
    const timeLeftMs = isStopping ? Number.POSITIVE_INFINITY : this.#timeLeftMs();

    if (seen.state === "draining") return POLL_MS;
    if (job.stop && !this.#termination && !finishedByItself && seen.state !== "unknown") {
      const termination = await this.#terminate(job, job.stop.graceMs);
      this.#termination = seen.state === "vanished" ? "forced" : termination;
      return 0;
    }
    if (isOver(seen)) {
      // What is deferred may say why it ended.
      await (hasDeferred(store) ? commitDeferred(store) : this.#recordEnd(job, exit));
      return 0;
    }
    const stop = isStopping ? undefined : stopForLimit(store, job, timeLeftMs);
    if (!stop) return Math.min(this.#hasChild || container ? SLOW_POLL_MS : POLL_MS, timeLeftMs);
    if (!(await commitOrDefer(store, { kind: "stop_job", ...stop })))
      this.#termination = await this.#terminate(job, stop.graceMs);
    return 0;
  }

  #terminate(job: Job, firstGraceMs: number): Promise<JobOutcome["termination"]> {
    return terminateJob(this.store, job, () => this.#job?.stop?.graceMs ?? firstGraceMs, this.#contained);
  }

  async #recordEnd(job: Job, exit: Exit | undefined): Promise<void> {
    const { store, jobId } = this;
    const seen = await outcomeOf(store, job, exit, this.#termination);
    const outcome = (await this.#contained?.finish(seen)) ?? seen;
    await keepForHooks(store, job, outcome);
    store.folderOf(jobId).removeInputs();
    // First, so that whoever sees the job ended finds its workspace free.
    await store.claims.giveUp(job.start.lease);
    await store.ledger.commit((state, now) => endJob(state, { jobId, watcher: job.watcher, outcome }, now));
  }
}
