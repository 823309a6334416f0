import type { ClusterSettings } from "./cluster.js";
import type { FleetConfig } from "./fleet-schema.js";
import { type HookSettings, tokenVariableOf } from "./hook-schema.js";
import type { ResolvedAgent, ResolvedConfig } from "./types.js";
import { sourceOf, type WorkSource } from "./work-source.js";

export const WEB_TOKEN_VARIABLE = "HERDBOOK_WEB_TOKEN";

/** The variables that hooks, work sources, webhooks and the cluster read their tokens from, each with its user. */
export function tokenVariablesOf({
  fleet,
  agents,
}: Pick<ResolvedConfig, "fleet" | "agents">): [user: string, variable: string][] {
  const secrets = Object.entries({
    webhooks: webhookSecretVariable(fleet),
    cluster: clusterSecretVariable(fleet.cluster),
  });
  const ofAgents = agents.flatMap((agent) =>
    variablesOf(agent).map((name): [string, string] => [agent.qualifiedName, name]),
  );
  return [...secrets.filter((entry): entry is [string, string] => entry[1] !== undefined), ...ofAgents];
}

export function hooksOf({ hooks }: ResolvedAgent): HookSettings[] {
  return [...(hooks?.after_run ?? []), ...(hooks?.on_error ?? [])];
}

/** The agent's work source, and those of its schedules. */
export function sourcesOf(agent: ResolvedAgent): WorkSource[] {
  return [undefined, ...Object.keys(agent.schedules)].flatMap((schedule) => sourceOf(agent, schedule) ?? []);
}

function variablesOf(agent: ResolvedAgent): string[] {
  const ofSources = sourcesOf(agent).flatMap((source) => (source.type === "github" ? source.tokenVariable : []));
  return [...new Set([...hooksOf(agent).flatMap((hook) => tokenVariableOf(hook) ?? []), ...ofSources])];
}

/** Nothing unless webhooks are enabled. */
export function webhookSecretVariable({ webhooks }: FleetConfig): string | undefined {
  return webhooks?.enabled ? (webhooks.secret_env ?? "HERDBOOK_WEBHOOK_SECRET") : undefined;
}

export function clusterSecretVariable(settings: ClusterSettings | undefined): string | undefined {
  return settings?.token_env ?? settings?.password_env;
}
