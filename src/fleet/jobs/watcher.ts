import { changeWatcher } from "../../commands/jobs.js";
import { FleetManagerError, toError } from "../../errors/base.js";
import { isLedgerLost } from "../../errors/ledger.js";
import { isSameProcess, type ProcessIdentity } from "../../events/process-identity.js";
import type { FleetState } from "../../projections/fleet-state.js";
import type { Job } from "../../projections/job.js";
import { isAway } from "../../projections/job.js";
import { watchedJob, watchedJobs } from "../../projections/running-jobs.js";
import { Alarm } from "../../store/alarm.js";
import { pause } from "../../store/clock.js";
import { sweepPrivateFiles } from "../private-files.js";
import type { FleetStore } from "../store.js";
import { withoutRepeats } from "../without-repeats.js";
import { requireJob } from "./history.js";
import { orphansOf } from "./orphans.js";
import { Watch } from "./watch.js";

const RETRY_MS = 1000;
/** How long an adopter waits for the ends of jobs that are already over. */
const RECORDING_MS = 5000;
const ORPHAN_CHECK_MS = 250;

/** The jobs that this process watches. It stays alive while there are any. */
export class Watcher {
  readonly #watches = new Map<string, { watch: Watch; done: Promise<void> }>();
  #unfollow: (() => void) | undefined;
  #isNoticeDue = false;

  constructor(
    private readonly store: FleetStore,
    readonly onError: (error: Error) => void,
  ) {}

  get jobIds(): string[] {
    return [...this.#watches.keys()];
  }

  watch(jobId: string, childExited?: Promise<unknown>): void {
    if (this.#watches.has(jobId)) return;
    this.#unfollow ??= this.store.ledger.follow(() => this.#noticeSoon());
    const watch = new Watch(this.store, jobId, childExited);
    const done = this.#persist(watch).then(() => {
      this.#watches.delete(jobId);
      if (this.#watches.size > 0) return;
      this.#unfollow?.();
      this.#unfollow = undefined;
    });
    this.#watches.set(jobId, { watch, done });
  }

  /** Watches the jobs that the ledger already gives to this process. */
  watchAssigned(): void {
    for (const { start, watcher } of watchedJobs(this.store.ledger.read())) {
      if (isSameProcess(watcher, this.store.host.processes.self)) this.watch(start.jobId);
    }
  }

  /** Takes over from dead watchers. Jobs that are already over are recorded by the time this resolves. */
  async adoptOrphans(): Promise<void> {
    sweepPrivateFiles(this.store);
    const orphans = orphansOf(this.store, watchedJobs(this.store.ledger.read()));
    if (orphans.length === 0) return;
    await this.adopt(orphans);
    const isOver = (job: Job) =>
      !job.end &&
      !job.stop &&
      !job.start.container &&
      !job.start.remote &&
      ["draining", "exited", "vanished"].includes(this.store.runOf(job).inspect().state);
    const recorded = Promise.all(
      orphans.filter(isOver).map(({ start }) => this.#watches.get(start.jobId)?.watch.ended),
    );
    await this.#within(RECORDING_MS, recorded);
  }

  async adopt(jobs: Job[]): Promise<void> {
    try {
      await this.#reassign(jobs, this.store.host.processes.self);
    } finally {
      // Even a failed commit may have landed. The watch of a job that went to another ends by itself.
      for (const { start } of jobs) this.watch(start.jobId);
    }
  }

  /** Gives its jobs to a detached process, so that this one can exit and they still end on record. */
  async handOver(): Promise<void> {
    const { ledger, host, stateDir } = this.store;
    const state = ledger.read();
    const own = this.jobIds
      .flatMap((id) => watchedJob(state, id) ?? [])
      .filter((job) => !isAway(job) && isSameProcess(job.watcher, host.processes.self));
    if (own.length === 0) return;
    const successor = await host.spawnWatcher("jobs", stateDir);
    try {
      const identity = host.processes.identify(successor.pid);
      if (identity) await this.#reassign(own, identity);
    } finally {
      successor.release();
    }
  }

  /** Whether all of its jobs ended in time. */
  async drain(timeoutMs = Number.POSITIVE_INFINITY): Promise<boolean> {
    const all = async () => {
      while (this.#watches.size > 0) await Promise.all(Array.from(this.#watches.values(), ({ done }) => done));
    };
    if (this.#watches.size > 0) await this.#within(timeoutMs, all());
    return this.#watches.size === 0;
  }

  /** The job once it has ended, whoever watches it, or as it stands when the time is up. */
  waitForEnd(jobId: string, timeoutMs = Number.POSITIVE_INFINITY): Promise<Job> {
    return this.waitUntil(jobId, ({ end }) => end !== undefined, timeoutMs);
  }

  async waitUntil(jobId: string, isEnough: (job: Job) => boolean, timeoutMs = Number.POSITIVE_INFINITY): Promise<Job> {
    const { ledger, host } = this.store;
    const alarm = new Alarm(host.clock);
    const deadline = host.clock.monotonic() + timeoutMs;
    const unfollow = ledger.follow(alarm.ring);
    try {
      for (;;) {
        const job = requireJob(this.store, jobId);
        const leftMs = deadline - host.clock.monotonic();
        if (isEnough(job) || leftMs <= 0) return job;
        if (orphansOf(this.store, [job]).length > 0) await this.adopt([job]);
        await alarm.sleep(Math.min(leftMs, ORPHAN_CHECK_MS));
      }
    } finally {
      unfollow();
    }
  }

  async #reassign(jobs: Job[], to: ProcessIdentity): Promise<void> {
    await this.store.ledger.commit((state) =>
      jobs.flatMap(({ start, watcher }) => changeWatcher(state, { jobId: start.jobId, from: watcher, to })),
    );
  }

  async #within(timeoutMs: number, work: Promise<unknown>): Promise<void> {
    const alarm = new Alarm(this.store.host.clock);
    work.then(alarm.ring);
    await alarm.sleep(timeoutMs);
  }

  /** A full disk must not leave a job running for ever in the ledger. */
  async #persist(watch: Watch): Promise<void> {
    const report = withoutRepeats(this.onError);
    for (;;) {
      try {
        return await watch.run();
      } catch (thrown) {
        const error = toError(thrown);
        if (isLedgerLost(error)) {
          const message = `Job ${watch.description} may still be running, and nothing watches it now. ${error.message}`;
          return this.onError(new FleetManagerError(message, { code: "LEDGER_UNAVAILABLE", cause: error }));
        }
        report(error);
        await pause(this.store.host.clock, RETRY_MS);
      }
    }
  }

  /** One read of the ledger serves every watch. */
  #noticeSoon(): void {
    if (this.#isNoticeDue) return;
    this.#isNoticeDue = true;
    queueMicrotask(() => {
      this.#isNoticeDue = false;
      let state: FleetState | undefined;
      try {
        state = this.store.ledger.read();
      } catch {
        // Each watch is woken, meets the fault itself and reports it.
      }
      for (const [jobId, { watch }] of this.#watches) watch.notice(state && watchedJob(state, jobId));
    });
  }
}
