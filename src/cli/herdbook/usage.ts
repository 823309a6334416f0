import type { UsageTotals } from "../../audit/status/usage.js";
import { successText } from "../../audit/wording.js";
import { inDollars } from "../../commands/budget.js";
import { getUsage } from "../../operations/usage.js";
import { duration, table } from "../shared/format.js";
import { note, print, printJson } from "../shared/terminal.js";
import type { FleetOptions } from "./support/open.js";
import { readContext } from "./support/read-context.js";

const HEADER = ["JOBS", "SUCCESS", "COST", "TOKENS IN", "OUT", "CACHED", "TIME"];

export async function usage(options: FleetOptions & { days: number }, agent?: string): Promise<void> {
  const report = await getUsage.callUnchecked(await readContext(options, "usage"), { agent, days: options.days });
  if (options.json) return printJson(report);
  const { rows, agents, total, timezone } = report;
  const span = options.days === 1 ? "today" : `in the last ${options.days} days`;
  if (rows.length === 0) return print(`No job ended ${span}.`);
  const sums = rows.length > agents.length && agents.length > 1 ? agents : [];
  print(
    table(
      ["DAY", "AGENT", ...HEADER],
      [
        ...rows.map((row) => [row.day, row.agent, ...cellsOf(row)]),
        ...sums.map((sum) => ["total", sum.agent, ...cellsOf(sum)]),
        ["total", "", ...cellsOf(total)],
      ],
    ),
  );
  note(`Jobs that ended ${span}, with days as in ${timezone}.`);
}

function cellsOf(totals: UsageTotals) {
  const { jobs, costUsd, inputTokens, outputTokens, cacheReadTokens, cacheWriteTokens } = totals;
  const tokens = [inputTokens, outputTokens, cacheReadTokens + cacheWriteTokens].map((count) =>
    count.toLocaleString("en-US"),
  );
  return [jobs, successText(totals), inDollars(costUsd), ...tokens, duration(totals.durationSeconds * 1000)];
}
