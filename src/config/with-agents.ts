import type { LoadedAgent, LoadedFleet } from "./types.js";

/** A copy of the fleet with other agents. Whoever holds the original, such as a running job, keeps it as it was. */
export function withAgents(fleet: LoadedFleet, edit: (agents: Map<string, LoadedAgent>) => void): LoadedFleet {
  const agents = new Map(fleet.agents);
  edit(agents);
  return { ...fleet, agents, config: { ...fleet.config, agents: Array.from(agents.values(), ({ config }) => config) } };
}
