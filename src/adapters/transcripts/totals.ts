import type { Tokens, Usage } from "../../events/job.js";
import { bestEffort } from "../../store/cache-file.js";
import { type Disk, withFile } from "../../store/disk.js";
import { asNumber, asObject, parseObject, readWholeLines } from "../json-lines.js";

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
  return bestEffort(() =>
    withFile(disk, transcript, (file) => {
      let totals: Usage | undefined;
      for (const { lines } of readWholeLines(file)) {
        for (const line of lines) {
          const record = line.includes('"cost-state"') ? parseObject(line) : undefined;
          if (record?.type === "cost-state") totals = totalsOf(record.modelUsage, record.totalCostUSD);
        }
      }
      return totals;
    }),
  );
}
