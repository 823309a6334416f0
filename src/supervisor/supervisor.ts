import { startSupervisor } from "../commands/supervisor.js";
import { Alarm } from "../common/alarm.js";
import { toError } from "../errors/base.js";
import { isLedgerLost } from "../errors/ledger.js";
import { isSameProcess } from "../events/process-identity.js";
import type { Watcher } from "../jobs/watcher.js";
import { commitDeferred, commitOrDefer, readWithDeferred } from "../state/deferred.js";
import type { FleetStore } from "../state/fleet-store.js";
import { type Fire, Scheduler } from "../triggers/scheduler.js";

export interface SupervisorOptions {
  checkIntervalMs: number;
  fire: Fire;
  /** Each is called at every check, before the schedules. */
  duties?: (() => Promise<void> | void)[];
  /** Called when the supervisor stops starting jobs. */
  onHalted?(): void;
  /** Called when this process is no longer the supervisor. */
  onLeft?(): void;
  /** Called for a fault that may be temporary. The supervisor keeps running. */
  onError(error: Error): void;
  /** The ledger is damaged or gone. Nothing more is started. */
  onLedgerLost(error: Error): void;
  /** Other processes asked it to reload. It must answer each of them in the ledger. */
  onReloadRequested(reloadIds: string[]): void;
  /** Another process asked it to stop, and gives its jobs this long. Undefined means that it has been replaced. */
  onDismissed(timeoutMs: number | undefined): void;
}

/** The fleet's one supervisor, while that is this process. It runs the scheduler and adopts orphaned jobs. */
export class Supervisor {
  readonly scheduler: Scheduler;
  readonly #alarm: Alarm;
  #isActive = true;
  /** Finite once it is stopping: the shortest wait for jobs that anyone has asked for. */
  #stopTimeoutMs = Number.POSITIVE_INFINITY;
  #checking: Promise<number | undefined> | undefined;
  /** The last fault of each duty, and of the rest of a check, so that a lasting fault is reported only once. */
  readonly #lastFaults = new Map<unknown, string>();
  #reloadIds: string[] = [];

  private constructor(
    private readonly store: FleetStore,
    private readonly watcher: Watcher,
    private readonly options: SupervisorOptions,
  ) {
    this.#alarm = new Alarm(store.host.clock);
    this.scheduler = new Scheduler(store, { ...options, onError: (error) => this.#report(error) });
  }

  /** Throws if another supervisor lives. */
  static async acquire(store: FleetStore, watcher: Watcher, options: SupervisorOptions): Promise<Supervisor> {
    const { processes } = store.host;
    await commitDeferred(store);
    await store.ledger.commit((state) => {
      const incumbent = state.supervisor ? processes.liveness(state.supervisor.process) : "dead";
      return startSupervisor(state, { process: processes.self, checkIntervalMs: options.checkIntervalMs, incumbent });
    });
    return new Supervisor(store, watcher, options);
  }

  /** The first check comes on a later turn, so a listener added right after `start()` misses nothing. */
  run(): void {
    void this.#loop();
  }

  /** Stops starting jobs, and tells other processes that it is stopping. A later request can still shorten the wait. */
  async halt(timeoutMs: number): Promise<void> {
    const recordedMs = Math.min(timeoutMs, Number.MAX_SAFE_INTEGER);
    this.#stopTimeoutMs = Math.min(this.#stopTimeoutMs, recordedMs);
    this.options.onHalted?.();
    await this.#checking;
    const process = this.store.host.processes.self;
    await commitOrDefer(this.store, { kind: "stop_supervisor", process, timeoutMs: recordedMs });
  }

  async resign(): Promise<void> {
    this.#deactivate();
    const process = this.store.host.processes.self;
    await commitOrDefer(this.store, { kind: "supervisor_stopped", process, reason: "stopped" });
  }

  async #loop(): Promise<void> {
    const unfollow = this.store.ledger.follow(this.#alarm.ring);
    await this.#alarm.sleep(0);
    while (this.#isActive) {
      this.#checking = this.#check().catch((error) => this.#report(error));
      await this.#alarm.sleep((await this.#checking) ?? this.options.checkIntervalMs);
    }
    unfollow();
  }

  /** Returns the time until the next check, or undefined for the usual interval. */
  async #check(): Promise<number | undefined> {
    const { supervisor } = readWithDeferred(this.store);
    const isReplaced = !isSameProcess(supervisor?.process, this.store.host.processes.self);
    const askedMs = supervisor?.stopTimeoutMs ?? Number.POSITIVE_INFINITY;
    if (isReplaced) this.#deactivate();
    if (isReplaced || askedMs < this.#stopTimeoutMs) {
      this.#stopTimeoutMs = isReplaced ? 0 : askedMs;
      this.options.onDismissed(isReplaced ? undefined : askedMs);
    }
    const reloadIds = supervisor?.reloadIds ?? [];
    const fresh = reloadIds.filter((id) => !this.#reloadIds.includes(id));
    this.#reloadIds = reloadIds;
    if (fresh.length > 0 && !isReplaced) this.options.onReloadRequested(fresh);
    const isHalted = () => !this.#isActive || Number.isFinite(this.#stopTimeoutMs);
    if (isHalted()) return undefined;
    // A deferred command may cancel a retry, so nothing starts until those are committed.
    if (!(await this.watcher.adoptOrphans())) return undefined;
    for (const duty of this.options.duties ?? []) {
      try {
        await duty();
        this.#lastFaults.delete(duty);
      } catch (error) {
        this.#report(error, duty);
      }
    }
    return this.scheduler.check(isHalted);
  }

  #deactivate(): void {
    this.#isActive = false;
    this.options.onHalted?.();
    this.options.onLeft?.();
    this.#alarm.ring();
  }

  #report(thrown: unknown, source?: unknown): undefined {
    const error = toError(thrown);
    if (isLedgerLost(error) && this.#isActive) {
      this.#deactivate();
      this.options.onLedgerLost(error);
    } else if (error.message !== this.#lastFaults.get(source)) {
      this.options.onError(error);
    }
    this.#lastFaults.set(source, error.message);
  }
}
