import { endJob, requestStop } from "../../commands/jobs.js";
import type { JobOutcome } from "../../events/job.js";
import { isSameProcess } from "../../events/process-identity.js";
import type { Job } from "../../projections/job.js";
import { Alarm } from "../../store/alarm.js";
import { pause } from "../../store/clock.js";
import type { FleetStore } from "../store.js";
import { giveUpLease } from "./leases.js";
import { outcomeOf } from "./outcome.js";

export const DEFAULT_GRACE_MS = 10_000;

/** How often an adopted job is looked at. A child of this process announces its exit, unless it leaves a daemon. */
const POLL_MS = 100;
const CHILD_POLL_MS = 1000;

/** The watching of one job: its timeout, its stopping, and the record of its end. */
export class Watch {
  readonly #alarm: Alarm;
  #job: Job | undefined;
  #deadline: number | undefined;
  #termination: JobOutcome["termination"];
  #hasChild = false;
  #pid: number | undefined;

  constructor(
    private readonly store: FleetStore,
    private readonly jobId: string,
    childExited?: Promise<unknown>,
  ) {
    this.#alarm = new Alarm(store.host.clock);
    this.#hasChild = childExited !== undefined;
    childExited?.then(() => {
      this.#hasChild = false;
      this.#alarm.ring();
    });
  }

  /** Tells it what the ledger now says of the job: nothing, if the job has ended or the ledger cannot be read. */
  notice(job: Job | undefined): void {
    if (job === this.#job) return;
    this.#job = job;
    this.#alarm.ring();
  }

  /** For the user, who must find the job's processes if the ledger is lost. */
  get description(): string {
    return `${this.jobId} (process group ${this.#pid})`;
  }

  /** Resolves when the job has ended or has another watcher. After a failure it can be called again. */
  async run(): Promise<void> {
    const { ledger, host } = this.store;
    // However fast the job, whoever started it has a turn to add listeners before its end is recorded.
    await pause(host.clock);
    for (;;) {
      const job = ledger.read().jobs.get(this.jobId);
      this.#job = job;
      this.#pid ??= job?.start.process?.pid;
      if (!job || !isSameProcess(job.watcher, host.processes.self)) return;
      await this.#step(job);
    }
  }

  async #step(job: Job): Promise<void> {
    const { store, jobId } = this;
    const run = store.runOf(job);
    const seen = run.inspect();
    const exit = seen.state === "exited" ? seen.exit : undefined;
    const finishedByItself = exit && !(exit.ran && exit.signalled);

    if (seen.state === "draining") {
      await this.#alarm.sleep(POLL_MS);
    } else if (job.stop && !this.#termination && !finishedByItself && seen.state !== "unknown") {
      const { graceMs } = job.stop;
      const termination = await run.terminate(() => this.#job?.stop?.graceMs ?? graceMs);
      this.#termination = seen.state === "vanished" ? "forced" : termination;
    } else if (exit || seen.state === "vanished") {
      const outcome = await outcomeOf(store, job, exit, this.#termination);
      store.folderOf(jobId).removeInputs();
      // First, so that whoever sees the job ended finds its workspace free.
      await giveUpLease(store, job.start.lease);
      await store.ledger.commit((state) => endJob(state, { jobId, watcher: job.watcher, outcome }));
    } else if (this.#timeLeftMs(job) <= 0) {
      await store.ledger.commit((state) => requestStop(state, { jobId, reason: "timeout", graceMs: DEFAULT_GRACE_MS }));
    } else {
      await this.#alarm.sleep(Math.min(this.#hasChild ? CHILD_POLL_MS : POLL_MS, this.#timeLeftMs(job)));
    }
  }

  /** Counted on the monotonic clock, so that a step of the wall clock neither kills a job nor spares it. */
  #timeLeftMs({ start, startedAt, stop }: Job): number {
    if (start.timeoutMs === undefined || stop) return Number.POSITIVE_INFINITY;
    const { clock } = this.store.host;
    this.#deadline ??= clock.monotonic() + start.timeoutMs - Math.max(0, clock.now() - Date.parse(startedAt));
    return this.#deadline - clock.monotonic();
  }
}
