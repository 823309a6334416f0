import type { Agent } from "../../adapters/herdr/api.js";
import { type Herdr, isPromptable } from "../../adapters/herdr/client.js";
import { DispatchError } from "../../errors/dispatch.js";
import type { Role } from "../../events/registry.js";
import type { RoleRecord } from "../../projections/role.js";
import { hasWrapper, inspectPane, isLaunchedAsSet, matchesRole } from "./foreground.js";

/**
 * The role's own agent, if it is still running but has lost its name. An agent that the user started in its pane does
 * not count.
 */
export async function findUnnamedAgent(
  herdr: Herdr,
  role: Role,
  record: RoleRecord | undefined,
): Promise<Agent | undefined> {
  const found = record?.paneId === undefined ? undefined : await unnamedMatch(herdr, role, record.paneId);
  if (!record || !found) return undefined;
  const { agent, seen } = found;
  const wasResumed = agent.terminal_id !== record.terminal;
  const isSameProcess = record.pid !== undefined && record.pid === seen.generation.pid;
  const wasCutShort = record.attempts > 0 && (hasWrapper(role) || isLaunchedAsSet(role, seen, undefined));
  return wasResumed || isSameProcess || wasCutShort ? agent : undefined;
}

export async function requireAdoptable(herdr: Herdr, role: Role, paneId: string): Promise<Agent> {
  const found = await unnamedMatch(herdr, role, paneId);
  if (found && isPromptable(found.agent)) return found.agent;
  throw new DispatchError("orchestrator_conflict", `Pane ${paneId} has no unnamed, idle ${role.kind} in ${role.cwd}.`);
}

async function unnamedMatch(herdr: Herdr, role: Role, paneId: string) {
  const agent = await herdr.findAgent(paneId);
  if (!agent || agent.name) return undefined;
  const seen = await inspectPane(herdr, agent);
  return matchesRole(role, agent, seen) ? { agent, seen } : undefined;
}
