import { AgentNotFoundError } from "../errors/fleet.js";

/** Resolves a qualified name, or a local name that only one agent has, to the qualified name. */
export function matchAgent(agents: ReadonlyMap<string, unknown>, name: string): string | undefined {
  if (agents.has(name)) return name;
  const availableAgents = [...agents.keys()];
  const matches = availableAgents.filter((qualified) => qualified.split(".").at(-1) === name);
  if (matches.length > 1) throw new AgentNotFoundError(name, { availableAgents, matches });
  return matches[0];
}

export function requireAgent<Agent>(agents: ReadonlyMap<string, Agent>, name: string): [string, Agent] {
  const qualified = matchAgent(agents, name);
  if (qualified === undefined) throw new AgentNotFoundError(name, { availableAgents: [...agents.keys()] });
  return [qualified, agents.get(qualified) as Agent];
}
