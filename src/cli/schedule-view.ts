import type { FleetStatus, ScheduleInfo } from "../fleet/status.js";
import { relativeTime, table } from "./format.js";

export function scheduleTable(schedules: ScheduleInfo[], fleet: FleetStatus): string {
  const rows = schedules.map((schedule) => [
    `${schedule.agentName}/${schedule.name}`,
    schedule.status,
    schedule.interval
      ? `every ${schedule.interval}`
      : schedule.cron
        ? `${schedule.cron} (${schedule.timezone})`
        : schedule.type,
    schedule.lastRunAt ? relativeTime(schedule.lastRunAt) : "never",
    nextRunText(schedule, fleet),
  ]);
  return table(["SCHEDULE", "STATUS", "WHEN", "LAST RUN", "NEXT RUN"], rows);
}

/** A stopped fleet runs nothing, and the text must not suggest otherwise. */
export function nextRunText({ nextRunAt }: ScheduleInfo, { scheduler }: FleetStatus): string | undefined {
  if (!nextRunAt) return undefined;
  const isDue = Date.parse(nextRunAt) <= Date.now();
  if (scheduler.status === "running") return isDue ? "due" : relativeTime(nextRunAt);
  return isDue ? "on start" : `${relativeTime(nextRunAt)}, if started`;
}
