import { isoTime } from "../events/commit.js";
import type { JobStarted } from "../events/job.js";
import type { AgentOutline, DailyBudget } from "../events/outline.js";
import type { FleetState } from "../projections/fleet-state.js";
import { spentBetween } from "../projections/spend.js";
import { nextSlot } from "./cron.js";

export interface BudgetStanding {
  limitUsd: number;
  /** Spent by jobs that ended today. */
  spentUsd: number;
  /** Reserved for jobs that are running. */
  reservedUsd: number;
  leftUsd: number;
  resetsAt: string;
}

/** All the limits on what one agent's jobs may spend. */
export interface Budgets {
  agent: AgentOutline["budget"];
  fleet: DailyBudget | undefined;
  perJobUsd?: number;
}

/** A smaller amount is only a rounding remainder, and counts as nothing. */
const LEAST_USD = 0.0001;
const LONGEST_DAY_MS = 26 * 3_600_000;

const days = new Map<string, { from: number; to: number }>();

/** The state of an agent's daily budget, or of the fleet's if `agent` is undefined. */
export function standingOf(
  state: FleetState,
  agent: string | undefined,
  budget: DailyBudget,
  now: number,
): BudgetStanding {
  const { from, to } = dayOf(budget.timezone, now);
  const spentUsd = spentBetween(agent === undefined ? state.spend : state.agents.get(agent)?.spend, from, to);
  const running = agent === undefined ? [...state.jobs.keys()] : (state.agents.get(agent)?.running ?? []);
  const reservedUsd = running.reduce((sum, id) => sum + (state.jobs.get(id)?.start.budget?.reservedUsd ?? 0), 0);
  const limitUsd = budget.perDayUsd;
  return {
    limitUsd,
    spentUsd: rounded(spentUsd),
    reservedUsd: rounded(reservedUsd),
    leftUsd: rounded(Math.max(0, limitUsd - spentUsd - reservedUsd)),
    resetsAt: isoTime(to),
  };
}

/** Why no job of the agent may start, if a budget is the reason. */
export function budgetObstacle(state: FleetState, agent: string, budgets: Budgets, now: number): string | undefined {
  const { perJobUsd = 0 } = budgets;
  // A job started with only a few cents left would be cut off, and its work item would be wasted.
  const isShort = ({ leftUsd, limitUsd }: BudgetStanding) =>
    leftUsd < Math.max(LEAST_USD, rounded(Math.min(perJobUsd, limitUsd)));
  const spent = applicableBudgets(state, agent, budgets, now).find(([, budget]) => isShort(budget));
  if (!spent) return undefined;
  const [whose, { limitUsd, spentUsd, reservedUsd, leftUsd, resetsAt }] = spent;
  const problem = leftUsd < LEAST_USD ? "is used up" : `has too little left for a job of ${inDollars(perJobUsd)}`;
  const reserved = reservedUsd > 0 ? `, and ${inDollars(reservedUsd)} kept for running jobs` : "";
  return `${whose} daily budget of ${inDollars(limitUsd)} ${problem}, with ${inDollars(spentUsd)} spent${reserved}. It resets at ${resetsAt}`;
}

/** What a job that starts now may spend. Only a per-job allowance is reserved, or one job would hold the whole day's. */
export function allowanceOf(state: FleetState, agent: string, budgets: Budgets, now: number): JobStarted["budget"] {
  const { perJobUsd } = budgets;
  const capUsd = Math.min(
    perJobUsd ?? Number.POSITIVE_INFINITY,
    ...applicableBudgets(state, agent, budgets, now).map(([, { leftUsd }]) => leftUsd),
  );
  return Number.isFinite(capUsd) ? { capUsd, reservedUsd: perJobUsd === undefined ? 0 : capUsd } : undefined;
}

export function budgetsOf(agent: AgentOutline | undefined, fleet: DailyBudget | undefined): Budgets {
  return { agent: agent?.budget, fleet, perJobUsd: agent?.perJobUsd };
}

export function inDollars(usd: number): string {
  return `$${usd.toFixed(4).replace(/0{1,2}$/, "")}`;
}

function applicableBudgets(
  state: FleetState,
  agent: string,
  budgets: Budgets,
  now: number,
): [string, BudgetStanding][] {
  const all: [string, BudgetStanding][] = [];
  if (budgets.agent) all.push(["the agent's", standingOf(state, agent, budgets.agent, now)]);
  if (budgets.fleet && budgets.agent !== false)
    all.push(["the fleet's", standingOf(state, undefined, budgets.fleet, now)]);
  return all;
}

export function dayOf(timezone: string, now: number): { from: number; to: number } {
  let day = days.get(timezone);
  if (day && day.from <= now && now < day.to) return day;
  const midnightAfter = (instant: number) => nextSlot("0 0 * * *", timezone, instant) ?? Number.POSITIVE_INFINITY;
  for (day = { from: 0, to: midnightAfter(now - LONGEST_DAY_MS) }; day.to <= now;)
    day = { from: day.to, to: midnightAfter(day.to) };
  days.set(timezone, day);
  return day;
}

function rounded(usd: number): number {
  return Math.round(usd * 1e6) / 1e6;
}
