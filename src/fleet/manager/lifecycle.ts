import { systemHost } from "../../adapters/host.js";
import { DEFAULT_GRACE_MS } from "../../commands/jobs.js";
import type { Environment } from "../../config/environment.js";
import { loadFleet } from "../../config/load.js";
import type { LoadedFleet } from "../../config/types.js";
import { InvalidArgumentError, toError } from "../../errors/base.js";
import { describeProblem } from "../../errors/config.js";
import { FleetManagerShutdownError, InvalidStateError } from "../../errors/fleet.js";
import { isoTime } from "../../events/commit.js";
import type { Job } from "../../projections/job.js";
import { Coordination } from "../cluster/coordination.js";
import { remoteStateOf } from "../cluster/roster.js";
import { Fleet } from "../fleet.js";
import { cancelJob } from "../jobs/cancel.js";
import { leftoverSweeper } from "../jobs/leftovers.js";
import { startDueRetries } from "../jobs/retries.js";
import { Watcher } from "../jobs/watcher.js";
import { type Reconfiguration, Reconfigurer } from "../reconfigure.js";
import { Retention } from "../retention.js";
import { Chats } from "../sessions/chats.js";
import { Sessions } from "../sessions/sessions.js";
import { DEFAULT_CHECK_INTERVAL_MS, type FleetManagerStatus } from "../status.js";
import { FleetStore } from "../store.js";
import { Supervisor } from "../supervisor.js";
import { refuseBesideHerdctl, takeInHerdctl } from "../switching/take-in.js";
import { startWaitingDeliveries } from "../webhooks/deliveries.js";
import { WebhookListener } from "../webhooks/listener.js";
import { type Announcer, reloadedPayload } from "./announcer.js";
import { checkNumber, warnOfUnknown } from "./arguments.js";
import type {
  ConfigReloadedPayload,
  FleetManagerLogger,
  FleetManagerOptions,
  FleetManagerState,
  FleetManagerStopOptions,
} from "./types.js";

/** What a manager has once it is initialized. */
export interface Parts {
  fleet: Fleet;
  reconfigurer: Reconfigurer;
  sessions: Sessions;
  chats: Chats;
}

const DEFAULT_STOP_TIMEOUT_MS = 30_000;

/** Takes a manager from uninitialized to running and stopped. Its steps run one at a time, in the order asked. */
export class Lifecycle {
  readonly checkIntervalMs: number;
  readonly state: Omit<FleetManagerState, "agentCount"> = {
    status: "uninitialized",
    initializedAt: null,
    startedAt: null,
    stoppedAt: null,
    lastError: null,
  };
  #parts: Parts | undefined;
  /** Present while this manager is the recorded supervisor. */
  supervisor: Supervisor | undefined;
  /** The scheduler of its current or last term. */
  scheduler: Supervisor["scheduler"] | undefined;
  /** Each is called once, when the manager stops. */
  readonly onStop = new Set<() => void>();
  #stopsAsked = 0;
  #queue: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly options: FleetManagerOptions,
    readonly announcer: Announcer,
    readonly logger: FleetManagerLogger,
  ) {
    if (typeof options.stateDir !== "string" || !options.stateDir) {
      throw new InvalidArgumentError('FleetManager needs a stateDir, such as ".herdctl".');
    }
    warnOfUnknown(logger, "FleetManager", options, [
      "stateDir",
      "configPath",
      "logger",
      "checkInterval",
      "env",
      "clientName",
    ]);
    this.checkIntervalMs = checkNumber("checkInterval", options.checkInterval ?? DEFAULT_CHECK_INTERVAL_MS, 1);
  }

  get fleet(): Fleet | undefined {
    return this.#parts?.fleet;
  }

  require(operation: string): Parts {
    if (this.#parts) return this.#parts;
    throw new InvalidStateError(operation, this.state.status, ["initialized", "running", "stopped"]);
  }

  /** Runs after every step that was asked for before it. */
  inTurn<Result>(step: () => Promise<Result>): Promise<Result> {
    const result = this.#queue.then(step);
    this.#queue = result.catch(() => {});
    return result;
  }

  async initialize(): Promise<void> {
    this.#expect("initialize", ["uninitialized", "stopped", "error"]);
    const { stateDir, configPath, env = process.env, clientName = "FleetManager" } = this.options;
    await this.#failing(async () => {
      const loaded = await loadFleet(configPath, env);
      const store = this.fleet?.store ?? new FleetStore(systemHost, stateDir, clientName);
      store.prepare();
      store.ledger.read();
      for (const warning of loaded.config.warnings) this.logger.warn(describeProblem(warning));
      await this.#takeIn(store, loaded);
      this.#parts?.fleet.replaceConfig(this.#parts.reconfigurer.withAdded(loaded));
      this.#parts ??= this.#assemble(store, loaded, env);
      this.announcer.attach(this.#parts.fleet);
    });
    Object.assign(this.state, { status: "initialized", initializedAt: this.#now(), lastError: null });
    this.announcer.emit("initialized");
  }

  async start(): Promise<void> {
    const { fleet } = this.require("start");
    this.#expect("start", ["initialized", "stopped", "error"]);
    this.state.status = "starting";
    this.announcer.attach(fleet);
    const supervisor = await this.#failing(() => this.#takeOffice(fleet));
    const timestamp = this.#now();
    Object.assign(this.state, { status: "running", startedAt: timestamp, stoppedAt: null, lastError: null });
    this.logger.debug(`Started, with ${fleet.loaded.agents.size} agents`);
    this.announcer.emit("started");
    for (const agent of fleet.loaded.config.agents) this.announcer.emit("agent:started", { agent, timestamp });
    supervisor.run();
  }

  /** A call that would cancel sooner than a stop that is already waiting hurries that one along. */
  async stop(options: FleetManagerStopOptions): Promise<void> {
    const timeoutMs = checkNumber("timeout", options.timeout ?? DEFAULT_STOP_TIMEOUT_MS);
    const graceMs = checkNumber("cancelTimeout", options.cancelTimeout ?? DEFAULT_GRACE_MS);
    const { fleet } = this;
    const isHurrying = fleet && this.#stopsAsked++ > 0 && options.cancelOnTimeout && options.waitForJobs !== false;
    const stopped = this.inTurn(() => this.#stop(options, timeoutMs, graceMs)).finally(() => {
      if (fleet) this.#stopsAsked--;
    });
    await Promise.all([stopped, isHurrying && this.#settleJobs(fleet, options, timeoutMs, graceMs)]);
  }

  async #stop(options: FleetManagerStopOptions, timeoutMs: number, graceMs: number): Promise<void> {
    const { fleet, supervisor, state } = this;
    if (!fleet) return;
    const wasStopped = state.status === "stopped";
    state.status = "stopping";
    await this.#failing(async () => {
      try {
        await supervisor?.halt(timeoutMs);
        await this.#settleJobs(fleet, options, timeoutMs, graceMs);
      } finally {
        this.supervisor = undefined;
        await Promise.all([supervisor?.resign(), this.#parts?.chats.closeAll()]).finally(() => this.#endStreams());
      }
    });
    await this.announcer.drain();
    state.status = "stopped";
    if (wasStopped) return;
    const timestamp = this.#now();
    state.stoppedAt = timestamp;
    for (const agentName of supervisor ? fleet.loaded.agents.keys() : []) {
      this.announcer.emit("agent:stopped", { agentName, reason: "shutdown", timestamp });
    }
    this.announcer.emit("stopped");
  }

  /** Runs in turn, and announces what it changed. */
  reconfigure<Result extends Reconfiguration>(
    operation: string,
    work: (reconfigurer: Reconfigurer) => Promise<Result>,
  ): Promise<Result & { payload: ConfigReloadedPayload }> {
    return this.inTurn(async () => {
      const { fleet, reconfigurer } = this.require(operation);
      const result = await work(reconfigurer);
      const { announcer } = this;
      const timestamp = this.#now();
      for (const warning of result.warnings) this.logger.warn(describeProblem(warning));
      for (const { category, type, name } of this.supervisor ? result.changes : []) {
        const agent = fleet.loaded.agents.get(name)?.config;
        if (category === "agent" && type === "added" && agent) announcer.emit("agent:started", { agent, timestamp });
        if (category === "agent" && type === "removed")
          announcer.emit("agent:stopped", { agentName: name, reason: "removed", timestamp });
      }
      const payload = reloadedPayload(fleet.outline, result.changes, timestamp);
      if (!result.isVoid) announcer.emit("config:reloaded", payload);
      return { ...result, payload };
    });
  }

  #assemble(store: FleetStore, loaded: LoadedFleet, env: Environment): Parts {
    const fleet = new Fleet(store, new Watcher(store, (error) => this.#report(error)), loaded, env);
    const isSupervisor = () => this.supervisor !== undefined;
    const reconfigurer = new Reconfigurer(fleet, isSupervisor, (reloadId) => this.announcer.ownReloadIds.add(reloadId));
    return { fleet, reconfigurer, sessions: new Sessions(fleet), chats: new Chats() };
  }

  #takeIn(store: FleetStore, loaded: LoadedFleet): Promise<void> {
    const tell = (message: string) => this.logger.info(message);
    return takeInHerdctl(store, {
      configPath: () => loaded.config.configPath,
      config: () => loaded,
      env: this.options.env ?? process.env,
      tell,
    });
  }

  async #takeOffice(fleet: Fleet): Promise<Supervisor> {
    // Another process may have begun an import since this one was initialized.
    await this.#takeIn(fleet.store, fleet.loaded);
    refuseBesideHerdctl(fleet.store);
    const [retention, webhooks, coordination] = [
      new Retention(fleet),
      new WebhookListener(fleet),
      new Coordination(fleet),
    ];
    const supervisor = await Supervisor.takeOffice(fleet.store, fleet.watcher, {
      checkIntervalMs: this.checkIntervalMs,
      fire: (agent, schedule, occurrence) => fleet.fire(agent, schedule, occurrence),
      duties: [
        () => webhooks.listen(),
        () => coordination.keep(),
        () => retention.keep(),
        leftoverSweeper(fleet.store, (error) => this.#report(error)),
        () => startDueRetries(fleet),
        () => startWaitingDeliveries(fleet, () => webhooks.isClosed),
      ],
      onHalted: () => webhooks.close(),
      onLeft: () => void coordination.close(),
      onError: (error) => this.#report(error),
      onLedgerLost: (error) => {
        this.supervisor = undefined;
        this.state.status = "error";
        this.#endStreams();
        this.#report(error);
      },
      onReloadRequested: (reloadIds) => {
        this.reconfigure("reload", (reconfigurer) => reconfigurer.reload(reloadIds)).catch((error: Error) =>
          this.logger.error(error.message),
        );
      },
      onDismissed: (timeout) => {
        const options = { waitForJobs: timeout !== undefined, timeout, cancelOnTimeout: true };
        // A failure has been reported by the time it gets here.
        this.stop(options).catch(() => {});
      },
    });
    try {
      await fleet.record({ asSupervisor: true });
      await fleet.watcher.adoptOrphans();
    } catch (error) {
      await supervisor.resign();
      throw error;
    }
    // So that a request can follow `start()` at once. The first check reports a fault, which stops no schedule.
    await webhooks.listen().catch(() => {});
    this.supervisor = supervisor;
    this.scheduler = supervisor.scheduler;
    return supervisor;
  }

  async #settleJobs(fleet: Fleet, options: FleetManagerStopOptions, timeoutMs: number, graceMs: number): Promise<void> {
    const { store, watcher } = fleet;
    await fleet.startsUnderWay();
    if (options.waitForJobs === false) return watcher.handOver();
    // Remote jobs that are queued or unreachable are left as they are, for the fleet's next start.
    const isOnWorker = (job: Job) => this.supervisor !== undefined && remoteStateOf(store, job) === "running";
    const onWorkers = () => [...store.ledger.read().jobs.values()].filter(isOnWorker).map(({ start }) => start.jobId);
    const deadline = store.host.clock.monotonic() + timeoutMs;
    if (onWorkers().length > 0) {
      await Promise.all(onWorkers().map((jobId) => watcher.waitUntil(jobId, (job) => !isOnWorker(job), timeoutMs)));
      await watcher.adoptOrphans();
    }
    if ((await watcher.drain(Math.max(0, deadline - store.host.clock.monotonic()))) && onWorkers().length === 0) return;
    const isLocal = (job: Job | undefined) => job !== undefined && !job.start.remote;
    const jobIds = [...watcher.jobIds.filter((jobId) => isLocal(store.ledger.read().jobs.get(jobId))), ...onWorkers()];
    if (jobIds.length > 0 && !options.cancelOnTimeout) {
      const message = `Stopping timed out after ${timeoutMs} ms. These jobs are still running: ${jobIds.join(", ")}.`;
      throw new FleetManagerShutdownError(message, { timedOut: true });
    }
    const cancel = (jobId: string) =>
      cancelJob(store, watcher, { jobId, graceMs }).catch((error: Error) =>
        // Its worker is told when the fleet next runs.
        store.ledger.read().jobs.get(jobId)?.start.remote ? this.logger.warn(error.message) : Promise.reject(error),
      );
    await Promise.all(jobIds.map(cancel));
    // Hooks are never cut short.
    await watcher.handOver();
  }

  #endStreams(): void {
    for (const end of this.onStop) end();
    this.onStop.clear();
  }

  async #failing<Result>(work: () => Promise<Result>): Promise<Result> {
    try {
      return await work();
    } catch (error) {
      Object.assign(this.state, { status: "error", lastError: toError(error).message });
      this.announcer.emit("error", toError(error));
      throw error;
    }
  }

  #report(error: Error): void {
    this.state.lastError = error.message;
    this.logger.error(error.message);
    this.announcer.emit("error", error);
  }

  #expect(operation: string, allowed: FleetManagerStatus[]): void {
    if (!allowed.includes(this.state.status)) throw new InvalidStateError(operation, this.state.status, allowed);
  }

  #now(): string {
    return isoTime(systemHost.clock.now());
  }
}
