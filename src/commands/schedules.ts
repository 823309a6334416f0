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
  /** Since when the scheduler has checked without a gap. Occurrences that were due before then were missed. */
  watchingSince: number;
  /** How far the wall clock has stepped back since the last check. */
  steppedBackMs: number;
}

export type ScheduleAction =
  | { action: "wait"; until?: number }
  | { action: "record"; event: ScheduleEvent }
  /** `occurrence` counts missed occurrences, which can be slow, so it is called only just before firing. */
  | { action: "fire"; cursor: number | undefined; occurrence(): Occurrence };

type Obstacle = Pick<FleetEventOf<"schedule.skipped">, "reason" | "running" | "detail">;

/** A smaller step back is ordinary clock adjustment. */
export const CLOCK_SLACK_MS = 1000;

const WAIT: ScheduleAction = { action: "wait" };

/** Decides the next action for a schedule. */
export function nextScheduleAction(
  state: FleetState,
  agent: string,
  outline: ScheduleOutline,
  moment: Moment,
): ScheduleAction {
  const scheduleState = state.agents.get(agent)?.schedules.get(outline.name);
  if (!scheduleState || (outline.type !== "interval" && outline.type !== "cron")) return WAIT;
  const { now, watchingSince, steppedBackMs } = moment;
  const { cursor } = scheduleState;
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

  const backedOff = backedOffUntil(scheduleState, now);
  if (backedOff !== undefined) return { action: "wait", until: backedOff };
  const blockingReason = scheduleState.skipReported ? obstacleOf(state, agent, schedule, now)?.reason : undefined;
  // A budget can block the rest of the day, so it is reported even if another reason was reported first.
  if (blockingReason && (blockingReason !== "budget_reached" || scheduleState.wait?.reason === blockingReason))
    return WAIT;
  const dueAt = nextOccurrence(outline, scheduleState, now);
  if (dueAt === undefined || dueAt > now) return { action: "wait", until: dueAt };

  const obstacle = obstacleOf(state, agent, schedule, now);
  if (outline.catchUp === "skip" && dueAt < watchingSince && obstacle?.reason !== "disabled") {
    const { count, last } = occurrencesThrough(outline, scheduleState, dueAt, watchingSince - 1);
    return record({ type: "schedule.dropped", agent, schedule, through: isoTime(last), missed: count });
  }
  if (obstacle) return record({ type: "schedule.skipped", agent, schedule, dueAt: isoTime(dueAt), ...obstacle });
  const occurrence = () => {
    const { count, last } = occurrencesThrough(outline, scheduleState, dueAt, now);
    return { dueAt: last, missed: count - 1, cursor };
  };
  return { action: "fire", cursor, occurrence };
}

export type OutsideSkip = Pick<
  FleetEventOf<"schedule.skipped">,
  "agent" | "schedule" | "reason" | "blocker" | "detail"
>;

/** Reports a wait for something outside the ledger once, and again only if the work source fails differently. */
export function skipOccurrence(state: FleetState, skip: OutsideSkip, now: number): FleetEvent[] {
  const scheduleState = state.agents.get(skip.agent)?.schedules.get(skip.schedule);
  const outline = scheduleState?.outline;
  if (!scheduleState || !outline) return [];
  if (scheduleState.skipReported && (skip.detail === undefined || skip.detail === scheduleState.wait?.detail))
    return [];
  const dueAt =
    outline.type === "cron" || outline.type === "interval"
      ? isoTime(nextOccurrence(outline, scheduleState, now) ?? now)
      : waitingFor(state, skip.agent, skip.schedule)[0]?.at;
  return dueAt ? [{ type: "schedule.skipped", ...skip, dueAt }] : [];
}

/** Uses up the occurrence without a job. `detail` says which items were passed over. */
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
  const scheduleState = state.agents.get(agent)?.schedules.get(outline.name);
  // A supervisor may be running an older config, so compare with the recorded outline and not the caller's.
  if (isEnabled(scheduleState, scheduleState?.outline ?? outline) === on && !(on && scheduleState?.backoff)) return [];
  return [{ type: on ? "schedule.enabled" : "schedule.disabled", agent, schedule: outline.name }];
}

/** Why an occurrence of the schedule could not start now. */
function obstacleOf(state: FleetState, agent: string, schedule: string, now: number): Obstacle | undefined {
  const admission = admit(state, { kind: "schedule", agent, schedule }, now);
  if (admission.verdict !== "wait") return admission.verdict === "start" ? undefined : { reason: "disabled" };
  // The caller has ruled out a back-off, and the other reasons outside `SkipReason` apply only to queued requests.
  return { reason: admission.reason as SkipReason, running: admission.running, detail: admission.detail };
}
