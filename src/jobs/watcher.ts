import { changeWatcher } from "../commands/jobs.js";
import { Alarm } from "../common/alarm.js";
import { pause } from "../common/clock.js";
import { coalesced } from "../common/coalesced.js";
import { withoutRepeats } from "../common/without-repeats.js";
import { FleetManagerError, toError } from "../errors/base.js";
import { isDiskFull, unlessDiskFull } from "../errors/disk.js";
import { isLedgerLost } from "../errors/ledger.js";
import { isSameProcess, type ProcessIdentity } from "../events/process-identity.js";
import type { FleetState } from "../projections/fleet-state.js";
import type { Job } from "../projections/job.js";
import { isHandledRemotely } from "../projections/job.js";
import { watchedJob, watchedJobs } from "../projections/running-jobs.js";
import { commitDeferred } from "../state/deferred.js";
import { releaseReserve } from "../state/disk-room.js";
import type { FleetStore } from "../state/fleet-store.js";
import { requireJob } from "../state/job-history.js";
import { sweepPrivateFiles } from "../state/private-files.js";
import { enforceLimitsUnwatched } from "./limits.js";
import { orphansOf } from "./orphans.js";
import { Watch } from "./watch.js";

const RETRY_MS = 1000;
/** How long an adopter waits for the ends of jobs that are already over. */
const RECORDING_MS = 5000;
const ORPHAN_CHECK_MS = 250;
const DISK_FULL = "The disk is full. Timeouts and stops still take effect, and are recorded once there is room.";

interface Watching {
  watch: Watch;
  /** Resolves when the watch is over, or when the job has ended and recording that must wait for disk space. */
  finished: Promise<void>;
  waitsForRoom: boolean;
}

/** The jobs that this process watches. It stays alive while there are any. */
export class Watcher {
  readonly #watches = new Map<string, Watching>();
  #unfollow: (() => void) | undefined;
  /** Each caller of `waitUntil`, with its job as it last saw it. */
  readonly #waiters = new Map<Alarm, Job>();
  #hasReportedFullDisk = false;

  constructor(
    private readonly store: FleetStore,
    readonly onError: (error: Error) => void,
  ) {}

  isWatching(jobId: string): boolean {
    return this.#watches.has(jobId);
  }

  watch(jobId: string, childExited?: Promise<unknown>): void {
    if (this.#watches.has(jobId)) return;
    this.#unfollow ??= this.store.ledger.follow(() => this.#noticeSoon());
    const watch = new Watch(this.store, jobId, childExited);
    const { promise: finished, resolve: finish } = Promise.withResolvers<void>();
    const watching = { watch, finished, waitsForRoom: false };
    const onDiskFull = () => {
      watching.waitsForRoom = true;
      finish();
    };
    this.#watches.set(jobId, watching);
    void this.#runWithRetries(watch, onDiskFull).then(() => {
      this.#watches.delete(jobId);
      finish();
      if (this.#watches.size > 0) return;
      this.#unfollow?.();
      this.#unfollow = undefined;
    });
  }

  /** The main task of a detached watcher. It waits for disk space if these jobs or deferred commands are unrecorded. */
  async takeOver(jobIds: string[]): Promise<void> {
    for (const { start, watcher } of watchedJobs(this.store.ledger.read())) {
      if (isSameProcess(watcher, this.store.host.processes.self)) this.watch(start.jobId);
    }
    while (!(await this.#adoptOrphans(jobIds))) await pause(this.store.host.clock, RETRY_MS);
  }

  /**
   * Takes over from dead watchers, and records what a full disk had deferred. Jobs that are already over are recorded
   * by the time this resolves. If the disk is still full, it only enforces the orphans' limits and returns false.
   */
  readonly adoptOrphans = coalesced(() => this.#adoptOrphans([]));

  async #adoptOrphans(abandonedIds: string[]): Promise<boolean> {
    const { store } = this;
    sweepPrivateFiles(store);
    const findOrphans = () => {
      const jobs = watchedJobs(store.ledger.read());
      const abandoned = jobs.filter(
        ({ start: { jobId } }) => abandonedIds.includes(jobId) && !this.#watches.has(jobId),
      );
      return [...new Set([...abandoned, ...orphansOf(store, jobs)])];
    };
    const hadRoom = await unlessDiskFull(async () => {
      await commitDeferred(store);
      await this.#adoptAndRecord(findOrphans());
    });
    if (hadRoom) {
      this.#hasReportedFullDisk &&= [...this.#watches.values()].some(({ waitsForRoom }) => waitsForRoom);
      return true;
    }
    this.#reportFullDisk();
    await Promise.all(findOrphans().map((job) => enforceLimitsUnwatched(store, job)));
    return false;
  }

  async #adoptAndRecord(orphans: Job[]): Promise<void> {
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
      // Even a failed commit may have been written. If another process got the job, its watch here ends by itself.
      for (const { start } of jobs) this.watch(start.jobId);
    }
  }

  /** Hands the jobs to a detached process, so that this one can exit and their ends are still recorded. */
  async handOver(): Promise<void> {
    const { ledger, host } = this.store;
    const state = ledger.read();
    const own = [...this.#watches.keys()]
      .flatMap((id) => watchedJob(state, id) ?? [])
      .filter((job) => !isHandledRemotely(job) && isSameProcess(job.watcher, host.processes.self));
    if (own.length === 0) return;
    const jobIds = own.map(({ start }) => start.jobId);
    const successor = await this.store.spawnWatcher(jobIds);
    try {
      const identity = host.processes.identify(successor.pid);
      if (!identity || (await unlessDiskFull(() => this.#reassign(own, identity)))) return;
      for (const jobId of jobIds) this.#watches.get(jobId)?.watch.abandon();
    } finally {
      successor.release();
    }
  }

  /** Waits for the watched jobs, and returns whether they all ended in time. */
  async drain(timeoutMs = Number.POSITIVE_INFINITY): Promise<boolean> {
    const unfinished = () => [...this.#watches.values()].filter(({ waitsForRoom }) => !waitsForRoom);
    const all = async () => {
      while (unfinished().length > 0) await Promise.all(unfinished().map(({ finished }) => finished));
    };
    if (unfinished().length > 0) await this.#within(timeoutMs, all());
    return unfinished().length === 0;
  }

  /** Returns the job once it has ended, whichever process watches it, or its current state after the timeout. */
  waitForEnd(jobId: string, timeoutMs = Number.POSITIVE_INFINITY): Promise<Job> {
    return this.waitUntil(jobId, ({ end }) => end !== undefined, timeoutMs);
  }

  async waitUntil(jobId: string, isEnough: (job: Job) => boolean, timeoutMs = Number.POSITIVE_INFINITY): Promise<Job> {
    const { ledger, host } = this.store;
    const alarm = new Alarm(host.clock);
    const deadline = host.clock.monotonic() + timeoutMs;
    const unfollow = ledger.follow(() => this.#noticeSoon());
    try {
      for (;;) {
        const job = requireJob(this.store, jobId);
        const leftMs = deadline - host.clock.monotonic();
        if (isEnough(job) || leftMs <= 0) return job;
        this.#waiters.set(alarm, job);
        if (orphansOf(this.store, [job]).length > 0) await this.adopt([job]);
        await alarm.sleep(Math.min(leftMs, ORPHAN_CHECK_MS));
      }
    } finally {
      unfollow();
      this.#waiters.delete(alarm);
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

  /** Retries the watch after errors, so that a full disk does not leave a job recorded as running forever. */
  async #runWithRetries(watch: Watch, onDiskFull: () => void): Promise<void> {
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
        if (isDiskFull(error)) {
          // The job's processes have ended, so they cannot use up the space that this frees.
          if (releaseReserve(this.store)) continue;
          this.#reportFullDisk();
          onDiskFull();
        } else {
          report(error);
        }
        await pause(this.store.host.clock, RETRY_MS);
      }
    }
  }

  #reportFullDisk(): void {
    if (!this.#hasReportedFullDisk) this.onError(new FleetManagerError(DISK_FULL, { code: "DISK_FULL" }));
    this.#hasReportedFullDisk = true;
  }

  /** One read of the ledger serves every watch and waiter, and only those whose job has changed are woken. */
  readonly #noticeSoon = coalesced(() => {
    let state: FleetState | undefined;
    try {
      state = this.store.ledger.read();
    } catch {
      // Every watch and waiter is woken below, gets the same error and reports it.
    }
    for (const [jobId, { watch }] of this.#watches) watch.notice(state && watchedJob(state, jobId));
    for (const [alarm, job] of this.#waiters) if (state?.jobs.get(job.start.jobId) !== job) alarm.ring();
  });
}
