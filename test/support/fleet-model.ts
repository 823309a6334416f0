import { fleetProjection } from "../../src/projections/fleet.js";

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export const processNumber = (pid) => ({ pid, start: "1", boot: "b", namespace: "n" });
export const every = (name, intervalMs, more = {}) => ({
  name,
  type: "interval",
  interval: `${intervalMs}ms`,
  intervalMs,
  enabled: true,
  catchUp: "once",
  ...more,
});
export const cron = (name, pattern, more = {}) => ({
  name,
  type: "cron",
  cron: pattern,
  timezone: "UTC",
  enabled: true,
  catchUp: "once",
  ...more,
});
export const agentWith = (schedules, maxConcurrent = 1) => ({ runtime: "command", maxConcurrent, schedules });

export function fold(commits, state = fleetProjection.initial()) {
  for (const commit of commits) for (const event of commit.events) fleetProjection.evolve(state, event, commit);
  return state;
}
