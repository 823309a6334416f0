import { isClaude } from "../events/runtime.js";
import type { ResolvedAgent } from "./types.js";

export interface Unenforceable {
  key: string[];
  reason: string;
}

/** A restriction that the agent's runtime cannot enforce. Its jobs must not start, since they would run without it. */
export function unenforceableRestriction(agent: ResolvedAgent): Unenforceable | undefined {
  if (agent.docker?.enabled) {
    const reason =
      "docker.enabled is set, and herdbook does not run jobs in containers. It will not use the host instead";
    return { key: ["docker", "enabled"], reason };
  }
  if (agent.runtime !== "command" && agent.permission_mode === "delegate") {
    return { key: ["permission_mode"], reason: 'neither Claude Code nor Codex has the permission mode "delegate"' };
  }
  if (isClaude(agent.runtime)) return undefined;
  const key = (["denied_tools", "tools"] as const).find((candidate) => agent[candidate]?.length);
  if (key) return { key: [key], reason: `a ${agent.runtime} agent cannot enforce ${key}. Set \`${key}: []\` on it` };
  const reason = "a command agent cannot enforce permission_mode: plan. Set `permission_mode: default` on it";
  return agent.runtime === "command" && agent.permission_mode === "plan"
    ? { key: ["permission_mode"], reason }
    : undefined;
}
