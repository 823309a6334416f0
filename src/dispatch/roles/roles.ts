import type { Agent } from "../../adapters/herdr/api.js";
import type { Leg, PromptReport } from "../../commands/hops.js";
import { BUILTIN } from "../../commands/registry.js";
import type { DispatchError } from "../../errors/dispatch.js";
import type { Generation } from "../../events/dispatch.js";
import type { Registry, Role } from "../../events/registry.js";
import type { Dispatch } from "../dispatch.js";

export interface Presence {
  generation: Generation;
  status: string;
  isPromptable: boolean;
  agent?: Agent;
}

export interface EnsureOptions {
  /** A pane whose unnamed agent should become the role. */
  adoptPane?: string;
  /** Nobody is watching, so a role that keeps failing to start is given up on. */
  isUnattended?: boolean;
}

export interface Ensured {
  created: boolean;
  adopted?: boolean;
  agent: Agent | { name: string; agent: string; cwd: string; agent_status: string };
}

export interface LaunchAudit {
  status: "pending_start" | "matched" | "mismatch_or_unverified";
  agent?: Agent;
  argv?: string[][];
  fault?: DispatchError;
}

// A role is built in, or is an agent in Herdr. Its kind alone says which: the first never stands in for a missing Herdr.

const inHerdr = () => import("./in-herdr.js");

/** Throws unless the role is there, and is of its kind and in its folder. */
export async function seeRole(dispatch: Dispatch, role: Role, signal?: AbortSignal): Promise<Presence> {
  if (role.kind === BUILTIN) return { generation: { terminal: BUILTIN }, status: "idle", isPromptable: true };
  return (await inHerdr()).see(dispatch, role, signal);
}

/** Starts the role if it is missing. One that is there is left as it is. */
export async function ensureRole(dispatch: Dispatch, role: Role, options: EnsureOptions = {}): Promise<Ensured> {
  const { name, kind, cwd } = role;
  if (kind === BUILTIN) return { created: false, agent: { name, agent: kind, cwd, agent_status: "idle" } };
  return new (await import("./role-start.js")).RoleStart(dispatch, role).ensure(options);
}

/** Whether the role was launched as its settings say. */
export async function auditRole(dispatch: Dispatch, role: Role): Promise<LaunchAudit> {
  return role.kind === BUILTIN ? { status: "matched" } : (await inHerdr()).audit(dispatch, role);
}

/** Not for a built-in role, which answers at once. */
export async function promptRole(dispatch: Dispatch, role: Role, text: string): Promise<PromptReport> {
  return (await inHerdr()).prompt(dispatch, role, text);
}

/** The role as it is set now, since an event may outlast a change of its launch settings. */
export function roleOf({ computer, projects }: Registry, { stage, delivery }: Leg): Role {
  if (stage !== "project-consume") return computer;
  return (
    projects.find(({ id }) => id === delivery?.payload.project)?.role ?? delivery?.payload.project_agent ?? computer
  );
}
