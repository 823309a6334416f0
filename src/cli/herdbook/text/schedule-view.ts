import type { FleetStatus, ScheduleInfo } from "../../../audit/status/status.js";
import { nextRunFrom, timingText } from "../../../audit/wording.js";
import { localTime, relativeTime, table } from "../../shared/format.js";
import { world } from "../../shared/world.js";

export function scheduleTable(schedules: (ScheduleInfo & { nextRuns?: string[] })[], fleet: FleetStatus): string {
  const rows = schedules.flatMap((schedule) => [
    [
      `${schedule.agentName}/${schedule.name}`,
      schedule.backoff && schedule.status === "idle" ? "backed off" : schedule.status,
      timingText(schedule),
      schedule.lastRunAt ? relativeTime(schedule.lastRunAt) : "never",
      nextRunText(schedule, fleet),
      schedule.nextRunAt && localTime(schedule.nextRunAt),
    ],
    ...(schedule.nextRuns ?? []).slice(1).map((run) => ["", "", "", "", relativeTime(run), localTime(run)]),
  ]);
  return table(["SCHEDULE", "STATUS", "WHEN", "LAST RUN", "NEXT RUN", "AT"], rows);
}

export function nextRunText({ nextRunAt }: ScheduleInfo, { scheduler }: FleetStatus): string | undefined {
  return nextRunAt ? nextRunFrom(world.host.clock.now(), nextRunAt, scheduler.status === "running") : undefined;
}
