import type { Agent } from "../../adapters/herdr/api.js";
import type { Leg, PromptReport } from "../../commands/hops.js";
import { BUILTIN } from "../../commands/registry.js";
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
  issue?: { code: string; message: string };
}

/** Where a role lives. */
export interface RoleHost {
  /** Throws unless the role is there, and is of its kind and in its folder. */
  see(role: Role, signal?: AbortSignal): Promise<Presence>;
  /** Absent where the role answers at once, and needs no prompt. */
  prompt?(role: Role, text: string): Promise<PromptReport>;
  /** Starts the role if it is missing. One that is there is left as it is. */
  ensure(role: Role, options?: EnsureOptions): Promise<Ensured>;
  audit(role: Role): Promise<LaunchAudit>;
}

const builtinHost: RoleHost = {
  see: async () => ({ generation: { terminal: BUILTIN }, status: "idle", isPromptable: true }),
  ensure: async ({ name, kind, cwd }) => ({ created: false, agent: { name, agent: kind, cwd, agent_status: "idle" } }),
  audit: async () => ({ status: "matched" }),
};

/** By the role's kind alone. The built-in host never stands in for a Herdr that is missing. */
export async function hostOf(dispatch: Dispatch, { kind }: Role): Promise<RoleHost> {
  return kind === BUILTIN ? builtinHost : new (await import("./herdr-host.js")).HerdrHost(dispatch);
}

/** The role as it is set now, since an event may outlast a change of its launch settings. */
export function roleOf({ computer, projects }: Registry, { stage, delivery }: Leg): Role {
  if (stage !== "project-consume") return computer;
  return (
    projects.find(({ id }) => id === delivery?.payload.project)?.role ?? delivery?.payload.project_agent ?? computer
  );
}
