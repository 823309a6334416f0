import type { Tokens, Usage } from "../events/job.js";

const NO_TOKENS: Tokens = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };

/** One job's share of a session's running totals. */
export function usageSince(totals: Usage, before: Usage | undefined): Usage {
  // If the totals fell, the program reset them, so all of them belong to this job.
  const restarted = (totals.costUsd ?? 0) < (before?.costUsd ?? 0);
  if (!before || restarted) return totals;
  const models = Object.entries(totals.models)
    .map(([model, tokens]) => [model, combine(tokens, before.models[model], (a, b) => Math.max(0, a - b))] as const)
    .filter(([, tokens]) => Object.values(tokens).some(Boolean));
  const costUsd = totals.costUsd === undefined ? undefined : +(totals.costUsd - (before.costUsd ?? 0)).toFixed(10);
  return { models: Object.fromEntries(models), costUsd };
}

export function sumTokens(all: Tokens[]): Tokens {
  return all.reduce((sum, tokens) => combine(sum, tokens, (a, b) => a + b), NO_TOKENS);
}

function combine(a: Tokens, b: Tokens = NO_TOKENS, join: (a: number, b: number) => number): Tokens {
  return {
    input: join(a.input, b.input),
    output: join(a.output, b.output),
    cacheRead: join(a.cacheRead, b.cacheRead),
    cacheWrite: join(a.cacheWrite, b.cacheWrite),
  };
}
