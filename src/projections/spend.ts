import type { Job } from "./job.js";
import { neverRan } from "./job.js";

/** Dollars per quarter hour, for about the last day. Midnight in any zone starts a quarter, so no zone is needed. */
export type Spend = [startMs: number, usd: number][];

const QUARTER_HOUR_MS = 900_000;
/** An exit status above this stands for a signal. */
const SIGNALLED = 128;
const KEPT_MS = 26 * 3_600_000;

/** A job that was lost or killed, and reported no cost, is charged the whole amount that was reserved for it. */
export function chargeOf(job: Job): number {
  const { start, end } = job;
  if (neverRan(job)) return 0;
  const isUnaccounted = end?.reason === "lost" || end?.termination !== undefined || (end?.exitCode ?? 0) > SIGNALLED;
  return end?.usage?.costUsd ?? (isUnaccounted ? (start.budget?.reservedUsd ?? 0) : 0);
}

/** May update `spend` in place. */
export function withCharge(spend: Spend = [], atMs: number, usd: number): Spend {
  const startMs = atMs - (atMs % QUARTER_HOUR_MS);
  const last = spend.at(-1);
  if (last?.[0] === startMs) {
    last[1] += usd;
    return spend;
  }
  const others = spend.filter(([start]) => start !== startMs && Math.abs(start - startMs) < KEPT_MS);
  return [...others, [startMs, spentBetween(spend, startMs, startMs + 1) + usd]];
}

export function spentBetween(spend: Spend = [], fromMs: number, toMs: number): number {
  return spend.reduce((sum, [start, usd]) => (start >= fromMs && start < toMs ? sum + usd : sum), 0);
}
