import { isoTime } from "../events/commit.js";
import type { FleetEvent, FleetEventOf, SkipReason } from "../events/fleet.js";
import type { ScheduleOutline } from "../events/outline.js";
import type { FleetState } from "../projections/fleet-state.js";
import { waitingFor } from "../projections/queue.js";
import { backedOffUntil, isEnabled, type ScheduleEvent } from "../projections/schedule.js";
import { admit } from "./admission.js";
import type { Occurrence } from "./occurrences.js";
import { nextOccurrence, occurrencesThrough } from "./occurrences.js";

/** What the scheduler knows of time at one check. */
export interface Moment {
  now: number;
  /** Since when it has checked without a gap. What came due before that was missed. */
  watchingSince: number;
  /** How far the wall clock has stepped back since the last check. */
  steppedBackMs: number;
}

export type ScheduleAction =
  | { action: "wait"; until?: number }
  | { action: "record"; event: ScheduleEvent }
  /** `occurrence` counts what was missed, which can take a while, so it is left until the schedule's turn comes. */
  | { action: "fire"; cursor: number | undefined; occurrence(): Occurrence };

type Obstacle = Pick<FleetEventOf<"schedule.skipped">, "reason" | "running" | "detail">;

/** A smaller step back is ordinary clock adjustment. */
export const CLOCK_SLACK_MS = 1000;

const WAIT: ScheduleAction = { action: "wait" };

/** The one thing that a schedule needs next. */
export function nextScheduleAction(
  state: FleetState,
  agent: string,
  outline: ScheduleOutline,
  moment: Moment,
): ScheduleAction {
  const memory = state.agents.get(agent)?.schedules.get(outline.name);
  if (!memory || (outline.type !== "interval" && outline.type !== "cron")) return WAIT;
  const { now, watchingSince, steppedBackMs } = moment;
  const { cursor } = memory;
  const schedule = outline.name;
  const record = (event: ScheduleEvent): ScheduleAction => ({ action: "record", event });
  const arm = (from: number, reason: "new" | "clock_stepped_back") =>
    record({ type: "schedule.armed", agent, schedule, from: isoTime(from), reason });

  if (cursor === undefined) {
    if (outline.type === "cron") return arm(now, "new");
  } else if (steppedBackMs > 0 && outline.type === "interval") {
    return arm(cursor - steppedBackMs, "clock_stepped_back");
  } else if (cursor > now + CLOCK_SLACK_MS) {
    return arm(now, "clock_stepped_back");
  }

  const backedOff = backedOffUntil(memory, now);
  if (backedOff !== undefined) return { action: "wait", until: backedOff };
  const standing = memory.skipReported ? obstacleOf(state, agent, schedule, now)?.reason : undefined;
  // A budget may hold it for the rest of the day, and is reported even where it first waited for something else.
  if (standing && (standing !== "budget_reached" || memory.wait?.reason === standing)) return WAIT;
  const dueAt = nextOccurrence(outline, memory, now);
  if (dueAt === undefined || dueAt > now) return { action: "wait", until: dueAt };

  const obstacle = obstacleOf(state, agent, schedule, now);
  if (outline.catchUp === "skip" && dueAt < watchingSince && obstacle?.reason !== "disabled") {
    const { count, last } = occurrencesThrough(outline, memory, dueAt, watchingSince - 1);
    return record({ type: "schedule.dropped", agent, schedule, through: isoTime(last), missed: count });
  }
  if (obstacle) return record({ type: "schedule.skipped", agent, schedule, dueAt: isoTime(dueAt), ...obstacle });
  const occurrence = () => {
    const { count, last } = occurrencesThrough(outline, memory, dueAt, now);
    return { dueAt: last, missed: count - 1, cursor };
  };
  return { action: "fire", cursor, occurrence };
}

export type OutsideSkip = Pick<
  FleetEventOf<"schedule.skipped">,
  "agent" | "schedule" | "reason" | "blocker" | "detail"
>;

/** An occurrence that waits for something outside the ledger is reported once, or again if its work source fails anew. */
export function skipOccurrence(state: FleetState, skip: OutsideSkip, now: number): FleetEvent[] {
  const memory = state.agents.get(skip.agent)?.schedules.get(skip.schedule);
  const outline = memory?.outline;
  if (!memory || !outline) return [];
  if (memory.skipReported && (skip.detail === undefined || skip.detail === memory.wait?.detail)) return [];
  const dueAt =
    outline.type === "cron" || outline.type === "interval"
      ? isoTime(nextOccurrence(outline, memory, now) ?? now)
      : waitingFor(state, skip.agent, skip.schedule)[0]?.at;
  return dueAt ? [{ type: "schedule.skipped", ...skip, dueAt }] : [];
}

/** This spends the occurrence. `detail` says which items were passed over. */
export function skipEmptySource(
  state: FleetState,
  { agent, schedule, occurrence, detail }: { agent: string; schedule: string; occurrence: Occurrence; detail?: string },
  now: number,
): FleetEvent[] {
  if (admit(state, { kind: "schedule", agent, schedule, occurrence }, now).verdict !== "start") return [];
  const dueAt = isoTime(occurrence.dueAt);
  return [{ type: "schedule.skipped", agent, schedule, reason: "work_source_empty", dueAt, detail }];
}

/** Enabling a schedule that has backed off lets it fire again at once. */
export function switchSchedule(state: FleetState, agent: string, outline: ScheduleOutline, on: boolean): FleetEvent[] {
  const memory = state.agents.get(agent)?.schedules.get(outline.name);
  // A supervisor may be running with an older config, and it is that one's schedule which must switch.
  if (isEnabled(memory, memory?.outline ?? outline) === on && !(on && memory?.backoff)) return [];
  return [{ type: on ? "schedule.enabled" : "schedule.disabled", agent, schedule: outline.name }];
}

/** Why an occurrence of the schedule could not start now. */
function obstacleOf(state: FleetState, agent: string, schedule: string, now: number): Obstacle | undefined {
  const admission = admit(state, { kind: "schedule", agent, schedule }, now);
  if (admission.verdict !== "wait") return admission.verdict === "start" ? undefined : { reason: "disabled" };
  // A back-off has been ruled out by now, and the other waits that are not recorded are those of queued requests.
  return { reason: admission.reason as SkipReason, running: admission.running, detail: admission.detail };
}
