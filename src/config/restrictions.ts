import { CAPABILITIES } from "../events/runtime.js";
import type { FleetConfig } from "./fleet-schema.js";
import type { ResolvedAgent } from "./types.js";

/** The keys of Docker's HostConfig that have a flag of the same meaning. */
export const HOST_CONFIG_FLAGS = new Map(
  Object.entries({
    CapAdd: "cap-add",
    CapDrop: "cap-drop",
    Dns: "dns",
    ExtraHosts: "add-host",
    GroupAdd: "group-add",
    ReadonlyRootfs: "read-only",
    Runtime: "runtime",
    SecurityOpt: "security-opt",
    ShmSize: "shm-size",
  }),
);

export interface Unenforceable {
  key: string[];
  reason: string;
}

/** A restriction that the agent's runtime cannot enforce. Its jobs must not start, since they would run without it. */
export function unenforceableRestriction(agent: ResolvedAgent, fleet?: FleetConfig): Unenforceable | undefined {
  const raw =
    agent.docker?.enabled && Object.keys(agent.docker.host_config ?? {}).find((key) => !HOST_CONFIG_FLAGS.has(key));
  if (raw) {
    const reason = `docker.host_config.${raw} cannot be passed to the docker command. These can: ${[...HOST_CONFIG_FLAGS.keys()].join(", ")}`;
    return { key: ["docker", "host_config", raw], reason };
  }
  const { runtime, permission_mode: mode } = agent;
  const { hasModel, reportsCost, enforces } = CAPABILITIES[runtime];
  if (hasModel && mode === "delegate") {
    return { key: ["permission_mode"], reason: 'no agent program has the permission mode "delegate"' };
  }
  // A program with no model is taken to cost nothing, unless it is given a budget itself.
  const hasBudget = agent.budget || (hasModel && fleet?.budget && agent.budget === undefined);
  if (hasBudget && !reportsCost) {
    return {
      key: ["budget"],
      reason: `a ${runtime} agent reports no cost, so it cannot keep to a budget. Set \`budget: off\` on it`,
    };
  }
  const key = (["denied_tools", "tools"] as const).find((list) => agent[list]?.length && !enforces.includes(list));
  if (key) return { key: [key], reason: `a ${runtime} agent cannot enforce ${key}. Set \`${key}: []\` on it` };
  if (mode !== "plan" || enforces.includes("plan")) return undefined;
  const reason = `a ${runtime} agent cannot enforce permission_mode: plan. Set \`permission_mode: default\` on it`;
  return { key: ["permission_mode"], reason };
}

/** Why the agent cannot chat, if it cannot. A chat runs on this machine, outside any container. */
export function obstacleToChat(agent: ResolvedAgent): string | undefined {
  if (agent.runs_on) return "runs_on is set, and only jobs run on a worker";
  return agent.docker?.enabled
    ? "docker.enabled is set, and only jobs run in a container"
    : unenforceableRestriction(agent)?.reason;
}
