import type { BudgetStanding } from "../../../commands/budget.js";
import { money, share } from "../format.js";

export function Budget({ budget: { spentUsd, limitUsd, leftUsd } }: { budget: BudgetStanding }) {
  return (
    <>
      {money(spentUsd)} <small>of {money(limitUsd)}</small>
      <Meter fraction={spentUsd / limitUsd} tone={leftUsd > 0 ? "good" : "bad"} />
    </>
  );
}

function Meter({ fraction, tone }: { fraction: number; tone: string }) {
  return (
    <span class={`meter ${tone}`}>
      <span style={{ width: share(Math.min(1, fraction || 0)) }} />
    </span>
  );
}
