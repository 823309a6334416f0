import type { FleetOutline } from "../commands/configure.js";
import type { AgentOutline } from "../events/outline.js";
import { fleetBudget } from "./policies.js";
import type { LoadedFleet } from "./types.js";

export function outlineOf({ config, agents }: LoadedFleet): FleetOutline {
  const outlines = new Map<string, AgentOutline>();
  for (const [name, { outline }] of agents) outlines.set(name, outline);
  return {
    name: config.fleet.fleet?.name,
    configPath: config.configPath,
    budget: fleetBudget(config.fleet),
    agents: outlines,
  };
}
