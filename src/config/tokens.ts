import type { ClusterSettings } from "./cluster.js";
import type { FleetConfig } from "./fleet-schema.js";
import type { Environment } from "./home.js";
import { tokenVariableOf } from "./hook-schema.js";
import type { ResolvedAgent, ResolvedConfig } from "./types.js";
import { sourceOf } from "./work-source.js";

export const WEB_TOKEN_VARIABLE = "HERDBOOK_WEB_TOKEN";

const SECRET_NAME = /(?:TOKEN|SECRET|KEY|PASSWORD|PASSWD|CREDENTIALS?|WEBHOOK|WEBHOOK_URL)$|(?:^|_)(?:PAT|PASS|DSN)$/i;
/** A shorter value would match ordinary words. */
const SHORTEST_SECRET = 8;

/** The variables that hooks, work sources, webhooks and the cluster read their tokens from, each after the name of what needs it. */
export function tokenVariablesOf({ fleet, agents }: ResolvedConfig): [user: string, variable: string][] {
  const secrets = Object.entries({
    webhooks: webhookSecretVariable(fleet),
    cluster: clusterSecretVariable(fleet.cluster),
  });
  const ofAgents = agents.flatMap((agent) =>
    variablesOf(agent).map((name): [string, string] => [agent.qualifiedName, name]),
  );
  return [...secrets.filter((entry): entry is [string, string] => entry[1] !== undefined), ...ofAgents];
}

/** The values in a job's environment that are, or are named like, credentials. Longest first, as one may hold another. */
export function secretsOf(agent: ResolvedAgent, env: Environment): string[] {
  const tokens = variablesOf(agent);
  const values = [...Object.entries(env), ...Object.entries(agent.docker?.env ?? {})].flatMap(([name, value = ""]) =>
    tokens.includes(name) || SECRET_NAME.test(name) ? String(value).trim() : [],
  );
  return values.filter(({ length }) => length >= SHORTEST_SECRET).sort((a, b) => b.length - a.length);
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

export function clusterSecretVariable(settings: ClusterSettings | undefined): string | undefined {
  return settings?.token_env ?? settings?.password_env;
}
