import { systemHost } from "../adapters/host.js";
import { DEFAULT_CHECK_INTERVAL_MS, type FleetManagerStatus } from "../audit/status/status.js";
import { DEFAULT_GRACE_MS } from "../commands/jobs.js";
import { findConfig } from "../config/discover.js";
import type { Environment } from "../config/home.js";
import type { LoadedFleet } from "../config/types.js";
import { InvalidArgumentError, toError } from "../errors/base.js";
import { describeProblem } from "../errors/config.js";
import { InvalidStateError } from "../errors/fleet.js";
import { isoTime } from "../events/commit.js";
import { Fleet } from "../jobs/fleet.js";
import { Watcher } from "../jobs/watcher.js";
import { takeInHerdctl } from "../migration/take-in.js";
import { Chats } from "../sessions/chats.js";
import { Sessions } from "../sessions/sessions.js";
import type { FleetStore } from "../state/fleet-store.js";
import { openFleetStore } from "../state/identity/open.js";
import { loadConfigFiles } from "../state/running-config.js";
import { type Reconfiguration, Reconfigurer } from "../supervisor/reconfigure.js";
import { supervise } from "../supervisor/supervise.js";
import type { Supervisor } from "../supervisor/supervisor.js";
import { type WindDown, windDown } from "../supervisor/wind-down.js";
import { reloadedPayload } from "./announcements.js";
import type { Announcer } from "./announcer.js";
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

/** Takes a manager from uninitialized to running and stopped. Its transitions run one at a time, in call order. */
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
  /** The current scheduler, or the last one that ran. */
  scheduler: Supervisor["scheduler"] | undefined;
  /** Each is called once, when the manager stops. */
  readonly onStop = new Set<() => void>();
  #pendingStops = 0;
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

  /** Runs `task` after every task that was queued before it. */
  inTurn<Result>(task: () => Promise<Result>): Promise<Result> {
    const result = this.#queue.then(task);
    this.#queue = result.catch(() => {});
    return result;
  }

  async initialize(): Promise<void> {
    this.#expect("initialize", ["uninitialized", "stopped", "error"]);
    const { stateDir, configPath, env = process.env, clientName = "FleetManager" } = this.options;
    await this.#recordingFailure(async () => {
      const configFile = findConfig(configPath);
      const store = this.fleet?.store ?? (await openFleetStore(systemHost, stateDir, env, clientName));
      const loaded = await loadConfigFiles(store, configFile, env);
      store.prepare();
      store.ledger.read();
      for (const warning of loaded.config.warnings) this.logger.warn(describeProblem(warning));
      await this.#importHerdctl(store, loaded);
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
    const supervisor = await this.#recordingFailure(() => this.#becomeSupervisor(fleet));
    const timestamp = this.#now();
    Object.assign(this.state, { status: "running", startedAt: timestamp, stoppedAt: null, lastError: null });
    this.logger.debug(`Started, with ${fleet.loaded.agents.size} agents`);
    this.announcer.emit("started");
    for (const agent of fleet.loaded.config.agents) this.announcer.emit("agent:started", { agent, timestamp });
    supervisor.run();
  }

  /** If an earlier stop is still waiting for jobs, this call's shorter timeout applies to it too. */
  async stop(options: FleetManagerStopOptions): Promise<void> {
    const terms: WindDown = {
      waitForJobs: options.waitForJobs !== false,
      timeoutMs: checkNumber("timeout", options.timeout ?? DEFAULT_STOP_TIMEOUT_MS),
      cancelOnTimeout: Boolean(options.cancelOnTimeout),
      graceMs: checkNumber("cancelTimeout", options.cancelTimeout ?? DEFAULT_GRACE_MS),
      allJobs: Boolean(options.allJobs),
      isSupervisor: () => this.supervisor !== undefined,
      warn: (message) => this.logger.warn(message),
    };
    const { fleet } = this;
    const shortensEarlierStop = fleet && this.#pendingStops++ > 0 && terms.cancelOnTimeout && terms.waitForJobs;
    const stopped = this.inTurn(() => this.#stop(terms)).finally(() => {
      if (fleet) this.#pendingStops--;
    });
    await Promise.all([stopped, shortensEarlierStop && windDown(fleet, terms)]);
  }

  async #stop(terms: WindDown): Promise<void> {
    const { fleet, supervisor, state } = this;
    if (!fleet) return;
    const wasStopped = state.status === "stopped";
    state.status = "stopping";
    await this.#recordingFailure(async () => {
      try {
        await supervisor?.halt(terms.timeoutMs);
        await windDown(fleet, terms);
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

  /** Queues a config change, and emits events for what it changed. */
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

  #importHerdctl(store: FleetStore, loaded: LoadedFleet): Promise<void> {
    const tell = (message: string) => this.logger.info(message);
    return takeInHerdctl(store, {
      configPath: () => loaded.config.configPath,
      config: () => loaded,
      env: this.options.env ?? process.env,
      tell,
    });
  }

  async #becomeSupervisor(fleet: Fleet): Promise<Supervisor> {
    // Another process may have begun an import since this one was initialized.
    await this.#importHerdctl(fleet.store, fleet.loaded);
    const supervisor = await supervise(fleet, {
      checkIntervalMs: this.checkIntervalMs,
      onLedgerLost: (error) => {
        this.supervisor = undefined;
        this.state.status = "error";
        this.#endStreams();
        this.#report(error);
      },
      onReloadRequested: (reloadIds) => {
        this.reconfigure("reload", (reconfigurer) => reconfigurer.reload(reloadIds)).catch((error: Error) =>
          this.logger.error(`The old config stays. ${error.message}`),
        );
      },
      onDismissed: (timeout) => {
        const options = { waitForJobs: timeout !== undefined, timeout, cancelOnTimeout: true, allJobs: true };
        // `stop()` has already reported any failure.
        this.stop(options).catch(() => {});
      },
    });
    this.supervisor = supervisor;
    this.scheduler = supervisor.scheduler;
    return supervisor;
  }

  #endStreams(): void {
    for (const end of this.onStop) end();
    this.onStop.clear();
  }

  /** A failure of the work puts the manager in the state `error`. */
  async #recordingFailure<Result>(work: () => Promise<Result>): Promise<Result> {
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
