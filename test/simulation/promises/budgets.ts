import { BUDGET } from "../config-file.js";

/** Programs that keep to their allowances spend no more than the day's budget, however many of them are killed. */
export function checkBudget({ ran, tally }, insist) {
  const spentUsd = ran.reduce((sum, { behaviour }) => sum + (behaviour.costUsd ?? 0), 0);
  insist(spentUsd <= BUDGET.per_day, () => `$${spentUsd} has been spent, of a budget of $${BUDGET.per_day}`);
  tally.add("ran: job with a budget");
}
