import { dayOf } from "../../commands/budget.js";
import { hostTimeZone } from "../../config/timing.js";
import { isoTime } from "../../events/commit.js";
import type { JobEnded } from "../../events/job.js";
import { observe } from "../../jobs/observe.js";
import { entryIn } from "../../projections/entry.js";
import type { Job } from "../../projections/job.js";
import { durationMsOf } from "../../projections/job.js";
import { sumTokens } from "../../runtimes/usage.js";
import type { FleetStore } from "../../state/fleet-store.js";
import { jobsEndedSince } from "../../state/job-history.js";

export interface UsageTotals {
  jobs: number;
  completed: number;
  failed: number;
  cancelled: number;
  /** Completed jobs as a fraction of those that completed or failed, from 0 to 1. */
  successRate: number | null;
  /** As the agents' programs reported it. */
  costUsd: number;
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens: number;
  cacheWriteTokens: number;
  durationSeconds: number;
}

export interface UsageReport {
  since: string;
  /** The zone in which days begin. */
  timezone: string;
  /** By day, and then by agent. A job counts on the day that it ended. */
  rows: (UsageTotals & { day: string; agent: string })[];
  agents: (UsageTotals & { agent: string })[];
  total: UsageTotals;
}

export interface UsageQuery {
  agent?: string;
  /** How many days to report, including today. Defaults to 7. */
  days?: number;
}

const DAY_MS = 86_400_000;

/** Reads the ledger back only as far as the requested days. */
export async function usageReport(store: FleetStore, { agent, days = 7 }: UsageQuery): Promise<UsageReport> {
  const { state, live } = await observe(store);
  const ownBudget = agent === undefined ? undefined : state.agents.get(agent)?.outline?.budget;
  const timezone = (ownBudget || state.config?.budget)?.timezone ?? hostTimeZone();
  const today = dayOf(timezone, store.host.clock.now()).from;
  // Count back to a midday, since daylight saving time makes days differ in length.
  const since = dayOf(timezone, Math.max(DAY_MS * 2, today - (days - 1.5) * DAY_MS)).from;
  const format = new Intl.DateTimeFormat("sv", { timeZone: timezone });
  const dayNames = new Map<number, string>();

  const rows = new Map<string, UsageReport["rows"][number]>();
  const agents = new Map<string, UsageReport["agents"][number]>();
  const total = noUsage();
  for (const job of jobsEndedSince(store, live, { since, slackMs: DAY_MS, agent })) {
    const { agent: name, endedAt } = job.end as JobEnded;
    const { from } = dayOf(timezone, Date.parse(endedAt));
    const day = entryIn(dayNames, from, () => format.format(from));
    const row = entryIn(rows, `${day} ${name}`, () => ({ day, agent: name, ...noUsage() }));
    for (const totals of [row, entryIn(agents, name, () => ({ agent: name, ...noUsage() })), total]) count(totals, job);
  }
  const inOrder = <Value>(map: Map<string, Value>) => [...map.keys()].sort().map((key) => map.get(key) as Value);
  return { since: isoTime(since), timezone, rows: inOrder(rows), agents: inOrder(agents), total };
}

function count(totals: UsageTotals, job: Job): void {
  const { status, usage } = job.end as JobEnded;
  const tokens = sumTokens(Object.values(usage?.models ?? {}));
  totals.jobs++;
  totals[status]++;
  totals.successRate =
    totals.completed + totals.failed > 0 ? totals.completed / (totals.completed + totals.failed) : null;
  totals.costUsd = Math.round((totals.costUsd + (usage?.costUsd ?? 0)) * 1e10) / 1e10;
  totals.inputTokens += tokens.input;
  totals.outputTokens += tokens.output;
  totals.cacheReadTokens += tokens.cacheRead;
  totals.cacheWriteTokens += tokens.cacheWrite;
  totals.durationSeconds = Math.round(totals.durationSeconds * 1000 + (durationMsOf(job) ?? 0)) / 1000;
}

function noUsage(): UsageTotals {
  return {
    jobs: 0,
    completed: 0,
    failed: 0,
    cancelled: 0,
    successRate: null,
    costUsd: 0,
    inputTokens: 0,
    outputTokens: 0,
    cacheReadTokens: 0,
    cacheWriteTokens: 0,
    durationSeconds: 0,
  };
}
