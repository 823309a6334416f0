import { nextRunsOf } from "../../audit/status/status.js";
import { InvalidArgumentError } from "../../errors/base.js";
import { switchInOutline } from "../../operations/schedule-switch.js";
import { print, printJson } from "../shared/terminal.js";
import { viewFleet } from "./support/fleet-view.js";
import type { FleetOptions } from "./support/open.js";
import { scheduleTable } from "./text/schedule-view.js";

export async function list(options: FleetOptions & { next: number }, agentName?: string): Promise<void> {
  const { agents, outline, fleet, store } = await viewFleet(options, "schedules", agentName);
  const now = store.host.clock.now();
  const schedules = agents.flatMap(({ qualifiedName, schedules: infos }) =>
    infos.map((info, index) => {
      const timing = outline.agents.get(qualifiedName)?.schedules[index];
      return { ...info, nextRuns: timing ? nextRunsOf(info, timing, options.next, now) : [] };
    }),
  );
  if (options.json) return printJson({ schedules });
  print(schedules.length > 0 ? scheduleTable(schedules, fleet) : "There are no schedules.");
}

const switchTo = (on: boolean) => async (options: FleetOptions, target: string, operand?: string) => {
  const [agentName = "", ...rest] = target.split("/");
  const name = operand ?? rest.join("/");
  if (!name) throw new InvalidArgumentError(`Name the schedule too, as in ${target}/SCHEDULE.`);
  const { store, outline, fleet } = await viewFleet(options, `schedules ${on ? "enable" : "disable"}`);
  const schedule = await switchInOutline(store, outline, agentName, name, on);
  if (options.json) printJson({ schedule });
  else print(scheduleTable([schedule], fleet));
};

export const enable = switchTo(true);
export const disable = switchTo(false);
