import { resolve } from "node:path";
import { ConfigurationError } from "../errors/config.js";
import type { AgentSettings, ScheduleSettings } from "./agent-schema.js";
import { Findings } from "./findings.js";
import type { Environment } from "./home.js";
import { type Layer, layerOf } from "./layer.js";
import { resolveAgent } from "./resolve-agent.js";
import type { LoadedAgent, LoadedFleet } from "./types.js";

type ScheduleConfig = ScheduleSettings & { expression?: string };

/** An agent as it may be given in code: what an agent's file may hold. */
export interface AgentConfig extends Omit<AgentSettings, "schedules"> {
  prompt?: string;
  schedules?: Record<string, ScheduleConfig> | (ScheduleConfig & { name: string })[];
}

export interface AddAgentOptions {
  /** What a relative `working_directory` is relative to. The config's folder unless given. */
  baseDir?: string;
  /** `true` unless given. */
  mergeDefaults?: boolean;
  replace?: boolean;
}

/** Kept as it was given, so that a reload can merge it with the new defaults. */
export interface AddedAgent {
  own: Layer;
  mergeDefaults: boolean;
}

export function addedAgent(
  fleet: LoadedFleet,
  agent: unknown,
  { baseDir, mergeDefaults = true }: AddAgentOptions,
): AddedAgent {
  return { own: { ...layerOf(agent, resolve(baseDir ?? fleet.config.configDir)), isLiteral: true }, mergeDefaults };
}

export function resolveAddedAgent(fleet: LoadedFleet, { own, mergeDefaults }: AddedAgent, env: Environment) {
  const findings = new Findings();
  const { configPath } = fleet.config;
  const defaults = mergeDefaults ? fleet.defaults : [];
  const agent = resolveAgent(
    {
      defaults,
      own,
      overrides: [],
      fleetPath: [],
      configPath,
      side: { hasCluster: fleet.config.fleet.cluster !== undefined },
    },
    { ...fleet.dotenv, ...env },
    findings,
  );
  findings.throwErrors(configPath);
  return { agent: agent as LoadedAgent, warnings: findings.warnings };
}

export function refuseTakenName(fleet: LoadedFleet, name: string): void {
  if (!fleet.agents.has(name)) return;
  throw new ConfigurationError(`An agent named "${name}" already exists. Pass { replace: true } to replace it.`);
}
