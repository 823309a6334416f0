import { tokenVariableOf } from "./hook-schema.js";
import type { ResolvedAgent } from "./types.js";
import { sourceOf } from "./work-source.js";

/** The variables that an agent's hooks and work sources read their tokens from. */
export function tokenVariablesOf(agent: ResolvedAgent): string[] {
  const hooks = [...(agent.hooks?.after_run ?? []), ...(agent.hooks?.on_error ?? [])];
  const sources = [undefined, ...Object.keys(agent.schedules)].map((schedule) => sourceOf(agent, schedule));
  const ofSources = sources.flatMap((source) => (source?.type === "github" ? source.tokenVariable : []));
  return [...new Set([...hooks.flatMap((hook) => tokenVariableOf(hook) ?? []), ...ofSources])];
}
