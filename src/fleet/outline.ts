import { configureFleet, type FleetOutline, withRecordedZones } from "../commands/configure.js";
import type { AgentOutline } from "../events/outline.js";
import type { FleetState, Supervisor } from "../projections/fleet-state.js";
import type { FleetStore } from "./store.js";

const MOST_AGENTS_PER_COMMIT = 1000;

export function recordedOutline(state: FleetState): FleetOutline | undefined {
  const agents = new Map<string, AgentOutline>();
  for (const [name, { outline }] of state.agents) if (outline) agents.set(name, outline);
  return state.config && { ...state.config, agents };
}

/** The recorded supervisor, unless it is known to be dead. */
export function livingSupervisor({ host }: FleetStore, { supervisor }: FleetState): Supervisor | undefined {
  return supervisor && host.processes.liveness(supervisor.process) !== "dead" ? supervisor : undefined;
}

/** The scheduler works from the recorded outline, so while a supervisor lives, only that one may change it. */
export async function recordOutline(
  store: FleetStore,
  outline: () => FleetOutline,
  isSupervisor: boolean,
): Promise<void> {
  const changes = (state: FleetState) => {
    if (isSupervisor) return configureFleet(state, outline());
    return livingSupervisor(store, state) ? [] : configureFleet(state, withRecordedZones(state, outline()));
  };
  for (let isDone = false; !isDone; ) {
    await store.ledger.commit((state) => {
      const events = changes(state);
      isDone = events.length <= MOST_AGENTS_PER_COMMIT;
      return events.slice(0, MOST_AGENTS_PER_COMMIT);
    });
  }
}
