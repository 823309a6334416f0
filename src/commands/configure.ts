import stringify from "fast-json-stable-stringify";
import type { FleetEvent } from "../events/fleet.js";
import type { AgentOutline } from "../events/outline.js";
import type { FleetState } from "../projections/fleet.js";

export interface FleetOutline {
  name?: string;
  configPath: string;
  /** By qualified name. */
  agents: ReadonlyMap<string, AgentOutline>;
}

/** The events that bring the recorded outline up to date, and none if it is. */
export function configureFleet(state: FleetState, { name, configPath, agents }: FleetOutline): FleetEvent[] {
  const events: FleetEvent[] = [];
  if (state.config?.name !== name || state.config?.configPath !== configPath) {
    events.push({ type: "fleet.configured", name, configPath });
  }
  for (const [agent, outline] of agents) {
    const recorded = state.agents.get(agent)?.outline;
    if (!recorded || stringify(recorded) !== stringify(outline)) {
      events.push({ type: "agent.configured", agent, outline });
    }
  }
  for (const [agent, { outline }] of state.agents) {
    if (outline && !agents.has(agent)) events.push({ type: "agent.removed", agent });
  }
  return events;
}
