import type { OwnLimits } from "../commands/admission.js";
import type { FleetOutline } from "../commands/configure.js";
import { requireAgent } from "../config/agent-names.js";
import { emptyFilesOf } from "../config/empty-files.js";
import type { Environment } from "../config/home.js";
import { outlineOf } from "../config/outline.js";
import type { LoadedAgent, LoadedFleet } from "../config/types.js";
import { fleetKey } from "../projections/keys.js";
import type { FleetStore } from "../state/fleet-store.js";
import { isOtherConfig, recordOutline } from "../state/outline.js";
import type { Watcher } from "./watcher.js";

/** A loaded config on its state directory: the part of a fleet that starts work. */
export class Fleet {
  outline: FleetOutline;
  #recorded: FleetOutline | undefined;
  readonly #starts = new Set<Promise<unknown>>();
  /** How far the ledger had been read when the config was loaded. */
  #loadedAtOffset: number;

  /**
   * `processEnv` is read anew for each job. `loadAgain` is for a command that runs beside a supervisor,
   * and returns the supervisor's current config.
   */
  constructor(
    readonly store: FleetStore,
    readonly watcher: Watcher,
    public loaded: LoadedFleet,
    readonly processEnv: Environment,
    private readonly loadAgain?: () => Promise<LoadedFleet>,
  ) {
    this.#loadedAtOffset = store.ledger.head.offset;
    this.outline = outlineOf(loaded);
  }

  get env(): Environment {
    return { ...this.loaded.dotenv, ...this.processEnv };
  }

  replaceConfig(loaded: LoadedFleet): void {
    this.loaded = loaded;
    this.outline = outlineOf(loaded);
  }

  /** Whether a supervisor in another process has loaded the config since this one did, as of the ledger's last read. */
  isBehindSupervisor(): boolean {
    if (!this.loadAgain) return false;
    const keys = ["fleet.reloaded", "supervisor.started"].map(fleetKey.type);
    return this.store.ledger.find(keys, { from: this.#loadedAtOffset }).some(Boolean);
  }

  async catchUpWithSupervisor(): Promise<void> {
    this.store.ledger.read();
    if (!this.loadAgain || !this.isBehindSupervisor()) return;
    this.#loadedAtOffset = this.store.ledger.head.offset;
    this.replaceConfig(await this.loadAgain());
    // That supervisor may have stopped, and this process may have recorded the older outline since.
    await this.record({ asSupervisor: false });
  }

  /** This process's own limits for an agent, which apply if the ledger has no outline of that agent. */
  ownLimits(agent: string): OwnLimits | undefined {
    const outline = this.outline.agents.get(agent);
    return outline && { agent: outline, fleet: this.outline.budget };
  }

  agent(name: string): LoadedAgent {
    return requireAgent(this.loaded.agents, name)[1];
  }

  /** Finds an agent by qualified name. Returns undefined if a reload has removed the agent or the schedule. */
  agentWithSchedule(name: string, schedule: string): LoadedAgent | undefined {
    const agent = this.loaded.agents.get(name);
    return agent && Object.hasOwn(agent.config.schedules, schedule) ? agent : undefined;
  }

  /** Whether to skip a queued request: it belongs to another config, or its agent's file may be half written. */
  shouldSkip({ agent, configPath }: { agent: string; configPath?: string }): boolean {
    if (isOtherConfig(this.store, configPath, this.outline.configPath)) return true;
    return !this.loaded.agents.has(agent) && emptyFilesOf(this.loaded).length > 0;
  }

  /** Puts the outline in the ledger, which the scheduler and every reader work from. */
  async record({ asSupervisor }: { asSupervisor: boolean }): Promise<void> {
    const { outline } = this;
    if (!asSupervisor && this.#recorded === outline) return;
    // An outline that has been replaced meanwhile must not be written over its successor.
    await recordOutline(this.store, () => this.outline, asSupervisor);
    this.#recorded = outline;
  }

  /** Makes a stop wait for this work. */
  underWay<Result>(work: Promise<Result>): Promise<Result> {
    const tracked = work.finally(() => this.#starts.delete(tracked));
    this.#starts.add(tracked);
    return tracked;
  }

  /** Resolves when every job that has been asked for is either being watched or refused. */
  async startsUnderWay(): Promise<void> {
    await Promise.allSettled(this.#starts);
  }
}
