import { ScheduleNotFoundError } from "../errors/fleet.js";
import type { AgentOutline, ScheduleOutline } from "../events/outline.js";

export function requireSchedule(agent: string, { schedules }: AgentOutline, name: string): ScheduleOutline {
  const found = schedules.find((schedule) => schedule.name === name);
  if (found) return found;
  throw new ScheduleNotFoundError(agent, name, { availableSchedules: schedules.map((schedule) => schedule.name) });
}
