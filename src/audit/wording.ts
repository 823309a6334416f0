import prettyMs from "pretty-ms";
import type { JobMetadata } from "../jobs/metadata.js";
import type { LedgerName } from "./ledgers.js";
import type { AgentInfo, ScheduleInfo } from "./status/status.js";
import type { UsageTotals } from "./status/usage.js";

// Text shared by the terminal and the dashboard. A browser loads this, so it imports only types from the rest.

const CLOCK_SLACK_MS = 2000;

export const UNRECORDED: Record<LedgerName, string> = {
  fleet:
    "Whether each process was alive is not recorded: a supervisor or job counts as running until its end was recorded.",
  claims:
    "Other people's processes are not recorded, nor whether a lease's holder was alive: it counts as live until its release.",
  dispatch:
    "Herdr's agents and live processes are not recorded: a handler counts as running until its end was recorded.",
};

export function duration(ms: number): string {
  return prettyMs(ms, { unitCount: 2, secondsDecimalDigits: ms < 10_000 ? 1 : 0 });
}

export function timeFrom(now: number, iso: string): string {
  const ms = Date.parse(iso) - now;
  if (Math.abs(ms) < 1000) return "now";
  const distance = prettyMs(Math.abs(ms), { unitCount: 2, secondsDecimalDigits: 0 });
  return ms > 0 ? `in ${distance}` : `${distance} ago`;
}

/** In the machine's time zone. */
export function localTime(iso: string): string {
  const date = new Date(iso);
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 19).replace("T", " ");
}

/** Undefined unless the text has a date and a time, since `Date.parse` finds a date in almost any text. */
export function parseInstant(text: string): number | undefined {
  const ms = /^\d{4}-\d\d-\d\dT/.test(text) ? Date.parse(text) : Number.NaN;
  return Number.isNaN(ms) ? undefined : ms;
}

/** A page's clock lags the server's, so a time that is only slightly ahead counts as now. */
export function isInFuture(ms: number, now: number): boolean {
  return ms > now + CLOCK_SLACK_MS;
}

export function plural(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

export function statusText({ status, exit_reason: reason, remote_state: remoteState }: JobMetadata): string {
  if (remoteState) return remoteState;
  return status === "failed" && reason !== "error" ? `${status} (${reason})` : status;
}

export function agentStatusText({ status, queuedCount }: Pick<AgentInfo, "status" | "queuedCount">): string {
  return status === "idle" && queuedCount > 0 ? "queued" : status;
}

export function scheduleStatusText({ status, isQueued, backoff }: ScheduleInfo): string {
  if (status !== "idle") return status;
  return isQueued ? "queued" : backoff ? "backed off" : status;
}

/** A suffix for a count of running jobs. */
export function queuedText(count: number): string {
  return count > 0 ? `, ${count} queued` : "";
}

/** Rounded down, so that 100% means that none failed. */
export function successText({ completed, failed }: UsageTotals): string | undefined {
  return completed + failed > 0 ? `${Math.floor((completed * 100) / (completed + failed))}%` : undefined;
}

/** How long the job ran, or has been running, or has been queued. */
export function durationBy(now: number, job: JobMetadata): string {
  const { duration_seconds: seconds, assigned_at: assignedAt, started_at: startedAt } = job;
  return duration(seconds === null ? Math.max(0, now - Date.parse(assignedAt ?? startedAt)) : seconds * 1000);
}

export function timingText({ interval, cron, timezone, type }: ScheduleInfo): string {
  return interval ? `every ${interval}` : cron ? `${cron} (${timezone})` : type;
}

/** A stopped fleet runs nothing, and the text must not suggest otherwise. */
export function nextRunFrom(now: number, at: string, isFleetRunning: boolean): string {
  const isDue = Date.parse(at) <= now;
  if (isFleetRunning) return isDue ? "due" : timeFrom(now, at);
  return isDue ? "on start" : `${timeFrom(now, at)}, if started`;
}
