import type { ScheduleOutline } from "../events/outline.js";
import type { AgentSettings, ScheduleSettings } from "./agent-schema.js";
import { DURATION_EXPECTED, parseDuration } from "./duration.js";
import type { Reporter } from "./findings.js";
import { cronFault, hostTimeZone, normalizeCron } from "./timing.js";
import type { Schedule } from "./types.js";
import { workSourceOf } from "./work-source.js";

export function resolveSchedule(
  name: string,
  settings: ScheduleSettings,
  agent: AgentSettings,
  report: Reporter,
): { schedule: Schedule; outline: ScheduleOutline } | undefined {
  const refuse = (message: string, ...key: string[]) => void report.error(["schedules", name, ...key], message);
  const { interval, cron, enabled = true } = settings;
  if (!settings.type && (interval === undefined) === (cron === undefined)) {
    return refuse(
      interval ? "has both `interval` and `cron`: keep one, or set `type`" : "expected `interval` or `cron`",
    );
  }
  const type = settings.type ?? (interval ? "interval" : "cron");
  for (const key of ["interval", "cron"] as const) {
    if (settings[key] && type !== key) report.warn(["schedules", name, key], `is ignored, since the type is ${type}`);
  }

  const schedule: Schedule = Object.assign(settings, { type, enabled });
  const catchUp = settings.catch_up ?? agent.catch_up ?? "once";
  const hasWorkSource = workSourceOf(agent.work_source, settings.work_source) !== undefined;
  const common = { name, enabled, catchUp, ...(hasWorkSource && { hasWorkSource }) };
  if (type === "interval") {
    const intervalMs = interval && parseDuration(interval);
    if (!intervalMs) return refuse(`${DURATION_EXPECTED}, but it is missing`, "interval");
    return { schedule, outline: { ...common, type, interval, intervalMs } };
  }
  if (type === "cron") {
    const pattern = normalizeCron(cron ?? "");
    const fault = cronFault(pattern);
    if (fault) return refuse(fault, "cron");
    const named = settings.timezone ?? agent.timezone;
    const zone = named ? { timezone: named } : { timezone: hostTimeZone(), isHostZone: true as const };
    return { schedule, outline: { ...common, type, cron: pattern, ...zone } };
  }
  return { schedule, outline: { ...common, type } };
}
