import { randomUUID } from "node:crypto";
import {
  type AddAgentOptions,
  type AddedAgent,
  addedAgent,
  refuseTakenName,
  resolveAddedAgent,
} from "../config/added-agents.js";
import { matchAgent } from "../config/agent-names.js";
import { changesBetween } from "../config/changes.js";
import { refuseEmptiedFiles } from "../config/empty-files.js";
import type { LoadedAgent, LoadedFleet } from "../config/types.js";
import { withAgents } from "../config/with-agents.js";
import { type ConfigProblem, ConfigurationError, describeProblem } from "../errors/config.js";
import type { ConfigChange, FleetEvent } from "../events/fleet.js";
import type { Fleet } from "../jobs/fleet.js";
import { livingSupervisor } from "../state/outline.js";
import { loadConfigFiles, saveRunningConfig } from "../state/running-config.js";
import { bestEffort } from "../store/cache-file.js";

export interface Reconfiguration {
  changes: ConfigChange[];
  warnings: ConfigProblem[];
  /** True if there was nothing to act on, so that no change is announced. */
  isVoid?: boolean;
}

/** Keeps a commit within its limit. The outline's own events have every change. */
const MOST_CHANGES_RECORDED = 10_000;

/** Changes the config of a fleet that may be running. Each change is atomic, and they must be made one at a time. */
export class Reconfigurer {
  readonly #added = new Map<string, AddedAgent>();

  constructor(
    private readonly fleet: Fleet,
    private readonly isSupervisor: () => boolean,
    private readonly onRecording: (reloadId: string) => void,
  ) {}

  /** `requestIds` identify the reload requests of other processes that are waiting for the answer. */
  async reload(requestIds: string[] = []): Promise<Reconfiguration> {
    const { fleet } = this;
    let loaded: LoadedFleet;
    try {
      const files = await loadConfigFiles(fleet.store, fleet.loaded.config.configPath, fleet.processEnv);
      loaded = this.withAdded(refuseEmptiedFiles(files, fleet.loaded));
      if (this.isSupervisor()) saveRunningConfig(fleet.store, loaded);
    } catch (error) {
      const faults = error instanceof ConfigurationError ? error.validationErrors : [];
      const places = faults.slice(0, 20).map((fault) => describeProblem({ ...fault, message: "" }));
      if (places.length === 0) places.push(fleet.loaded.config.configPath);
      await this.#record(requestIds, (reloadId) => ({ type: "fleet.reload_refused", reloadId, places }));
      throw error;
    }
    return { changes: await this.#apply(loaded, requestIds), warnings: loaded.config.warnings };
  }

  /** Adds the agents that were added in code to those from the files, replacing any of the same name. */
  withAdded(files: LoadedFleet): LoadedFleet {
    return withAgents(files, (agents) => {
      for (const [name, added] of this.#added)
        agents.set(name, resolveAddedAgent(files, added, this.fleet.processEnv).agent);
    });
  }

  async add(definition: unknown, options: AddAgentOptions): Promise<Reconfiguration & { agent: LoadedAgent }> {
    const { loaded, processEnv } = this.fleet;
    const added = addedAgent(loaded, definition, options);
    const { agent, warnings } = resolveAddedAgent(loaded, added, processEnv);
    const name = agent.config.qualifiedName;
    if (!options.replace) refuseTakenName(loaded, name);
    const changes = await this.#apply(withAgents(loaded, (agents) => agents.set(name, agent)));
    this.#added.set(name, added);
    return { agent, changes, warnings };
  }

  /** An agent from a file comes back at the next reload. */
  async remove(name: string): Promise<Reconfiguration> {
    const { loaded } = this.fleet;
    const qualified = matchAgent(loaded.agents, name);
    if (qualified === undefined) return { changes: [], warnings: [], isVoid: true };
    const changes = await this.#apply(withAgents(loaded, (agents) => agents.delete(qualified)));
    this.#added.delete(qualified);
    return { changes, warnings: [] };
  }

  async #apply(loaded: LoadedFleet, requestIds: string[] = []): Promise<ConfigChange[]> {
    const { fleet } = this;
    const before = fleet.loaded;
    const changes = changesBetween(before, loaded, fleet.processEnv);
    fleet.replaceConfig(loaded);
    try {
      await fleet.record({ asSupervisor: this.isSupervisor() });
    } catch (error) {
      fleet.replaceConfig(before);
      if (this.isSupervisor()) bestEffort(() => saveRunningConfig(fleet.store, before));
      throw error;
    }
    const recorded = changes.slice(0, MOST_CHANGES_RECORDED);
    if (changes.length > 0 || requestIds.length > 0) {
      await this.#record(requestIds, (reloadId) => ({
        type: "fleet.reloaded",
        reloadId,
        changes: recorded,
        bySupervisor: this.isSupervisor(),
      }));
    }
    return changes;
  }

  /** Records nothing if another process is the supervisor, since this manager's config is then not the fleet's. */
  async #record(requestIds: string[], eventFor: (reloadId: string) => FleetEvent): Promise<void> {
    const { store } = this.fleet;
    const reloadIds = requestIds.length > 0 ? requestIds : [randomUUID()];
    for (const id of reloadIds) this.onRecording(id);
    await store.ledger.commit((state) =>
      this.isSupervisor() || !livingSupervisor(store, state) ? reloadIds.map(eventFor) : [],
    );
  }
}
