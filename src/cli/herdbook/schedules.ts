import { InvalidArgumentError } from "../../errors/base.js";
import { listSchedules, switchSchedule } from "../../operations/schedules.js";
import { print, printJson } from "../shared/terminal.js";
import type { FleetOptions } from "./support/open.js";
import { readContext } from "./support/read-context.js";
import { scheduleTable } from "./text/schedule-view.js";

export async function list(options: FleetOptions & { next: number }, agent?: string): Promise<void> {
  const context = await readContext(options, "schedules", { creates: true });
  const { schedules, isRunning } = await listSchedules.callUnchecked(context, { agent, next: options.next });
  if (options.json) return printJson({ schedules });
  print(schedules.length > 0 ? scheduleTable(schedules, isRunning) : "There are no schedules.");
}

const switchTo = (enabled: boolean) => async (options: FleetOptions, target: string, operand?: string) => {
  const [agent = "", ...rest] = target.split("/");
  const name = operand ?? rest.join("/");
  if (!name) throw new InvalidArgumentError(`Name the schedule too, as in ${target}/SCHEDULE.`);
  const { withWriteContext } = await import("./support/write-context.js");
  const { schedule, isRunning } = await withWriteContext(
    options,
    `schedules ${enabled ? "enable" : "disable"}`,
    (context) => switchSchedule.call(context, { agent, schedule: name, enabled }),
    { creates: true },
  );
  if (options.json) printJson({ schedule });
  else print(scheduleTable([schedule], isRunning));
};

export const enable = switchTo(true);
export const disable = switchTo(false);
