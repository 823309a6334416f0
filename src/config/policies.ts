import { DEFAULT_BACKOFF } from "../commands/endings.js";
import type { RetryPolicy } from "../events/job.js";
import type { AgentOutline, DailyBudget } from "../events/outline.js";
import type { AgentSettings } from "./agent-schema.js";
import { parseDuration } from "./duration.js";
import type { FleetConfig } from "./fleet-schema.js";
import { hostTimeZone } from "./timing.js";

const msOf = (duration: string | undefined, otherwise: number) => parseDuration(duration ?? "") ?? otherwise;

/** What the scheduler needs to know of an agent's budget and back-off. */
export function policyOutline({
  budget,
  backoff,
  timezone,
}: AgentSettings): Pick<AgentOutline, "budget" | "perJobUsd" | "backoff"> {
  return {
    budget: budget && dailyBudget(budget.per_day, timezone),
    perJobUsd: (budget || undefined)?.per_job,
    backoff: backoff && {
      after: backoff.after ?? DEFAULT_BACKOFF.after,
      delayMs: msOf(backoff.delay, DEFAULT_BACKOFF.delayMs),
      maxDelayMs: msOf(backoff.max_delay, DEFAULT_BACKOFF.maxDelayMs),
    },
  };
}

export function fleetBudget({ budget, defaults }: FleetConfig): DailyBudget | undefined {
  return dailyBudget(budget?.per_day, budget?.timezone ?? defaults?.timezone);
}

export function retryPolicy({ retry }: Pick<AgentSettings, "retry">, attempt: number): RetryPolicy | undefined {
  if (!retry) return undefined;
  const [delayMs, maxDelayMs] = [msOf(retry.delay, 30_000), msOf(retry.max_delay, 900_000)];
  return { attempt, maxAttempts: retry.max_attempts, delayMs, maxDelayMs, exitCodes: retry.exit_codes };
}

function dailyBudget(perDayUsd: number | undefined, timezone: string | undefined): DailyBudget | undefined {
  return perDayUsd === undefined ? undefined : { perDayUsd, timezone: timezone ?? hostTimeZone() };
}
