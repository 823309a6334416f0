import type { FleetOutline } from "../commands/configure.js";
import { switchSchedule } from "../commands/schedules.js";
import { requireAgent } from "../config/agent-names.js";
import { emptyFilesOf } from "../config/empty-files.js";
import type { Environment } from "../config/home.js";
import { outlineOf } from "../config/outline-cache.js";
import { requireSchedule } from "../config/schedule-names.js";
import type { LoadedAgent, LoadedFleet } from "../config/types.js";
import type { ScheduleOutline } from "../events/outline.js";
import type { FleetStore } from "../state/fleet-store.js";
import { isOtherConfig, recordOutline } from "../state/outline.js";
import type { Watcher } from "./watcher.js";

/** A loaded config on its state directory: the part of a fleet that starts work. */
export class Fleet {
  outline: FleetOutline;
  #recorded: FleetOutline | undefined;
  readonly #starts = new Set<Promise<unknown>>();

  /** `processEnv` is read anew for each job. */
  constructor(
    readonly store: FleetStore,
    readonly watcher: Watcher,
    public loaded: LoadedFleet,
    readonly processEnv: Environment,
  ) {
    this.outline = outlineOf(loaded);
  }

  get env(): Environment {
    return { ...this.loaded.dotenv, ...this.processEnv };
  }

  replaceConfig(loaded: LoadedFleet): void {
    this.loaded = loaded;
    this.outline = outlineOf(loaded);
  }

  agent(name: string): LoadedAgent {
    return requireAgent(this.loaded.agents, name)[1];
  }

  schedule(agentName: string, name: string): { agent: string; outline: ScheduleOutline } {
    const [agent, { outline }] = requireAgent(this.loaded.agents, agentName);
    return { agent, outline: requireSchedule(agent, outline, name) };
  }

  /** Whether a delivery or a retry is neither to start nor be dropped: it is another config's, or a file is empty. */
  leavesAlone({ agent, configPath }: { agent: string; configPath?: string }): boolean {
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

  async switchSchedule(agentName: string, name: string, on: boolean): Promise<void> {
    const { agent, outline } = this.schedule(agentName, name);
    await this.record({ asSupervisor: false });
    await this.store.ledger.commit((state) => switchSchedule(state, agent, outline, on));
  }
}
