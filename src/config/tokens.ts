import type { FleetConfig } from "./fleet-schema.js";
import { tokenVariableOf } from "./hook-schema.js";
import type { ResolvedAgent, ResolvedConfig } from "./types.js";
import { sourceOf } from "./work-source.js";

/** The variables that hooks, work sources and webhooks read their tokens from, each after the name of what needs it. */
export function tokenVariablesOf({ fleet, agents }: ResolvedConfig): [user: string, variable: string][] {
  const secret = webhookSecretVariable(fleet);
  const ofAgents = agents.flatMap((agent) =>
    variablesOf(agent).map((name): [string, string] => [agent.qualifiedName, name]),
  );
  return secret ? [["webhooks", secret], ...ofAgents] : ofAgents;
}

function variablesOf(agent: ResolvedAgent): string[] {
  const hooks = [...(agent.hooks?.after_run ?? []), ...(agent.hooks?.on_error ?? [])];
  const sources = [undefined, ...Object.keys(agent.schedules)].map((schedule) => sourceOf(agent, schedule));
  const ofSources = sources.flatMap((source) => (source?.type === "github" ? source.tokenVariable : []));
  return [...new Set([...hooks.flatMap((hook) => tokenVariableOf(hook) ?? []), ...ofSources])];
}

/** Nothing unless webhooks are enabled. */
export function webhookSecretVariable({ webhooks }: FleetConfig): string | undefined {
  return webhooks?.enabled ? (webhooks.secret_env ?? "HERDBOOK_WEBHOOK_SECRET") : undefined;
}
