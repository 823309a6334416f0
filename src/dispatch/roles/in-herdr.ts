import type { Agent } from "../../adapters/herdr/api.js";
import { Herdr, isPromptable, REFUSED_BEFORE_TYPING } from "../../adapters/herdr/client.js";
import type { PromptReport } from "../../commands/hops.js";
import { asFault, DispatchError } from "../../errors/dispatch.js";
import type { Generation } from "../../events/dispatch.js";
import type { Role } from "../../events/registry.js";
import type { Dispatch } from "../dispatch.js";
import { checkIdentity, hasWrapper, identityFault, inspectPane, isLaunchedAsSet } from "./foreground.js";
import { findUnnamedAgent } from "./unnamed-agent.js";

// Roles that are agents in Herdr's terminals. They are found by name, and never by label, order or focus.

/** What a look at a running role found. */
export interface RoleStatus {
  generation: Generation;
  status: string;
  isPromptable: boolean;
  agent?: Agent;
}

export interface LaunchAudit {
  status: "pending_start" | "matched" | "mismatch_or_unverified";
  agent?: Agent;
  argv?: string[][];
  fault?: DispatchError;
}

export async function inspect({ host, env }: Dispatch, role: Role, signal?: AbortSignal): Promise<RoleStatus> {
  const herdr = new Herdr(host.clock, env, signal);
  const agent = await herdr.findAgent(role.name);
  if (!agent)
    throw new DispatchError(
      "agent_not_found",
      `Herdr has no agent named ${role.name}. \`herdr-dispatch start\` starts it.`,
    );
  const seen = await inspectPane(herdr, agent);
  checkIdentity(role, agent, seen);
  return { generation: seen.generation, status: agent.agent_status, isPromptable: isPromptable(agent), agent };
}

export async function prompt({ host, env }: Dispatch, { name }: Role, text: string): Promise<PromptReport> {
  try {
    await new Herdr(host.clock, env).prompt(name, text);
    return { typed: true };
  } catch (error) {
    const { code } = asFault(error);
    return { typed: !REFUSED_BEFORE_TYPING.includes(code), fault: code };
  }
}

export async function audit({ host, env, ledger }: Dispatch, role: Role): Promise<LaunchAudit> {
  const herdr = new Herdr(host.clock, env);
  const record = ledger.read().roles[role.name];
  const agent = (await herdr.findAgent(role.name)) ?? (await findUnnamedAgent(herdr, role, record));
  if (!agent) return { status: "pending_start" };
  const seen = await inspectPane(herdr, agent);
  const fault =
    identityFault(role, agent, seen) ?? (isLaunchedAsSet(role, seen, record?.receipt) ? undefined : launchFault(role));
  return { status: fault ? "mismatch_or_unverified" : "matched", agent, argv: seen.argv, fault };
}

function launchFault(role: Role): DispatchError {
  const remedy = "It was left running. Hand its work over and close it, and `start` launches it anew.";
  return hasWrapper(role)
    ? new DispatchError("launch_unverified", `${role.name} has no launch receipt for these settings. ${remedy}`)
    : new DispatchError("launch_settings_mismatch", `${role.name} is running with other launch settings. ${remedy}`);
}
