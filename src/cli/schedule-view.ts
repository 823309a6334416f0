import type { FleetStatus, ScheduleInfo } from "../fleet/status.js";
import { localTime, relativeTime, table } from "./format.js";
import { world } from "./world.js";

export function scheduleTable(schedules: (ScheduleInfo & { nextRuns?: string[] })[], fleet: FleetStatus): string {
  const rows = schedules.flatMap((schedule) => [
    [
      `${schedule.agentName}/${schedule.name}`,
      schedule.backoff && schedule.status === "idle" ? "backed off" : schedule.status,
      schedule.interval
        ? `every ${schedule.interval}`
        : schedule.cron
          ? `${schedule.cron} (${schedule.timezone})`
          : schedule.type,
      schedule.lastRunAt ? relativeTime(schedule.lastRunAt) : "never",
      nextRunText(schedule, fleet),
      schedule.nextRunAt && localTime(schedule.nextRunAt),
    ],
    ...(schedule.nextRuns ?? []).slice(1).map((run) => ["", "", "", "", relativeTime(run), localTime(run)]),
  ]);
  return table(["SCHEDULE", "STATUS", "WHEN", "LAST RUN", "NEXT RUN", "AT"], rows);
}

/** A stopped fleet runs nothing, and the text must not suggest otherwise. */
export function nextRunText({ nextRunAt }: ScheduleInfo, { scheduler }: FleetStatus): string | undefined {
  if (!nextRunAt) return undefined;
  const isDue = Date.parse(nextRunAt) <= world.host.clock.now();
  if (scheduler.status === "running") return isDue ? "due" : relativeTime(nextRunAt);
  return isDue ? "on start" : `${relativeTime(nextRunAt)}, if started`;
}
