import type { HopTarget, PromptReport } from "../../commands/hops.js";
import { BUILTIN } from "../../commands/registry.js";
import type { Registry, Role } from "../../events/registry.js";
import type { Dispatch } from "../dispatch.js";
import type { LaunchAudit, RoleStatus } from "./in-herdr.js";
import type { Ensured, EnsureOptions } from "./role-start.js";

// A role is built in, or is an agent in Herdr. Only its kind says which: a missing Herdr never makes a role built in.

const inHerdr = () => import("./in-herdr.js");

/** Throws unless the role's agent is running, is of the right kind and is in the right folder. */
export async function inspectRole(dispatch: Dispatch, role: Role, signal?: AbortSignal): Promise<RoleStatus> {
  if (role.kind === BUILTIN) return { generation: { terminal: BUILTIN }, status: "idle", isPromptable: true };
  return (await inHerdr()).inspect(dispatch, role, signal);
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

/** The role that a hop goes to, from the current settings, since they may have changed since the event was frozen. */
export function roleOf({ computer, projects }: Registry, { stage, submission }: HopTarget): Role {
  if (stage !== "project-consume") return computer;
  return (
    projects.find(({ id }) => id === submission?.payload.project)?.role ?? submission?.payload.project_agent ?? computer
  );
}
