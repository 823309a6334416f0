import type { ScheduleInfo } from "../../../audit/status/status.js";
import { nextRunFrom, scheduleStatusText, timingText } from "../../../audit/wording.js";
import { localTime, relativeTime, table } from "../../shared/format.js";
import { world } from "../../shared/world.js";

export function scheduleTable(schedules: (ScheduleInfo & { nextRuns?: string[] })[], isFleetRunning: boolean): string {
  const rows = schedules.flatMap((schedule) => [
    [
      `${schedule.agentName}/${schedule.name}`,
      scheduleStatusText(schedule),
      timingText(schedule),
      schedule.lastRunAt ? relativeTime(schedule.lastRunAt) : "never",
      nextRunText(schedule, isFleetRunning),
      schedule.nextRunAt && localTime(schedule.nextRunAt),
    ],
    ...(schedule.nextRuns ?? []).slice(1).map((run) => ["", "", "", "", relativeTime(run), localTime(run)]),
  ]);
  return table(["SCHEDULE", "STATUS", "WHEN", "LAST RUN", "NEXT RUN", "AT"], rows);
}

export function nextRunText({ nextRunAt }: ScheduleInfo, isFleetRunning: boolean): string | undefined {
  return nextRunAt ? nextRunFrom(world.host.clock.now(), nextRunAt, isFleetRunning) : undefined;
}
