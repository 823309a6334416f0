import type { Tokens, Usage } from "../../events/job.js";
import type { Disk } from "../../store/disk.js";
import { asNumber, asObject, recordsWith } from "../json-lines.js";

/** A session's running totals, from the `modelUsage` and cost that Claude Code reports. */
export function totalsOf(modelUsage: unknown, cost: unknown): Usage {
  const models = Object.entries(asObject(modelUsage) ?? {}).map(([model, value]): [string, Tokens] => {
    const count = (key: string) => asNumber(asObject(value)?.[key]) ?? 0;
    const [input, output] = [count("inputTokens"), count("outputTokens")];
    return [
      model,
      { input, output, cacheRead: count("cacheReadInputTokens"), cacheWrite: count("cacheCreationInputTokens") },
    ];
  });
  return { models: Object.fromEntries(models), costUsd: asNumber(cost) };
}

/** The totals that Claude Code saved when it last left the session, which it does even on SIGTERM. */
export function savedTotals(disk: Disk, transcript: string): Usage | undefined {
  const saved = recordsWith(disk, transcript, '"cost-state"').findLast(({ type }) => type === "cost-state");
  return saved && totalsOf(saved.modelUsage, saved.totalCostUSD);
}
