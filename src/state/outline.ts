import { configureFleet, type FleetOutline, withRecordedZones } from "../commands/configure.js";
import type { AgentOutline } from "../events/outline.js";
import type { FleetState, Supervisor } from "../projections/fleet-state.js";
import { bestEffort } from "../store/cache-file.js";
import type { FleetStore } from "./fleet-store.js";

const MOST_AGENTS_PER_COMMIT = 1000;

export const EMPTY_OUTLINE: FleetOutline = { configPath: "", agents: new Map() };

export function recordedOutline(state: FleetState): FleetOutline | undefined {
  const agents = new Map<string, AgentOutline>();
  for (const [name, { outline }] of state.agents) if (outline) agents.set(name, outline);
  return state.config && { ...state.config, agents };
}

/** The recorded supervisor, unless it is known to be dead. */
export function livingSupervisor({ host }: FleetStore, { supervisor }: FleetState): Supervisor | undefined {
  return supervisor && host.processes.liveness(supervisor.process) !== "dead" ? supervisor : undefined;
}

/** Whether a recorded path names a different config. A missing file is assumed to be the current one, renamed. */
export function isOtherConfig({ host }: FleetStore, recorded: string | undefined, inUse: string): boolean {
  if (recorded === undefined || recorded === inUse) return false;
  const [file, own] = [recorded, inUse].map((path) => bestEffort(() => host.disk.stat(path)));
  return file !== undefined && file.id !== own?.id;
}

/** The scheduler works from the recorded outline, so while a supervisor is alive, no other process may change it. */
export async function recordOutline(
  store: FleetStore,
  outline: () => FleetOutline,
  isSupervisor: boolean,
): Promise<void> {
  const changes = (state: FleetState) => {
    if (!isSupervisor && livingSupervisor(store, state)) return [];
    const wanted = isSupervisor ? outline() : withRecordedZones(state, outline());
    return configureFleet(state, wanted, (path) => isOtherConfig(store, path, wanted.configPath));
  };
  for (let isDone = false; !isDone;) {
    await store.ledger.commit((state) => {
      const events = changes(state);
      isDone = events.length <= MOST_AGENTS_PER_COMMIT;
      return events.slice(0, MOST_AGENTS_PER_COMMIT);
    });
  }
}
