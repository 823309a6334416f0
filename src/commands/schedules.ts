import { isoTime } from "../events/commit.js";
import type { FleetEvent, FleetEventOf, SkipReason } from "../events/fleet.js";
import type { ScheduleOutline } from "../events/outline.js";
import type { FleetState } from "../projections/fleet-state.js";
import { waitingFor } from "../projections/inbox.js";
import { jobOfSchedule, jobsInSlots, settlingJobOf } from "../projections/running-jobs.js";
import { backedOffUntil, isEnabled, type ScheduleEvent } from "../projections/schedule.js";
import { budgetObstacle, recordedBudgets } from "./budget.js";
import { nextOccurrence, occurrencesThrough, spanOf } from "./occurrences.js";

/** What the scheduler knows of time at one check. */
export interface Moment {
  now: number;
  /** Since when it has checked without a gap. What came due before that was missed. */
  watchingSince: number;
  /** How far the wall clock has stepped back since the last check. */
  steppedBackMs: number;
}

export interface Occurrence {
  dueAt: number;
  missed: number;
  /** The schedule's cursor when this was worked out. If it has moved since, the occurrence is spent. */
  cursor: number | undefined;
}

export type ScheduleStep =
  | { action: "wait"; until?: number }
  | { action: "record"; event: ScheduleEvent }
  /** `occurrence` counts what was missed, which can take a while, so it is left until the schedule's turn comes. */
  | { action: "fire"; cursor: number | undefined; occurrence(): Occurrence };

/** A smaller step back is ordinary clock adjustment. */
export const CLOCK_SLACK_MS = 1000;

const WAIT: ScheduleStep = { action: "wait" };

/** The one thing that a schedule needs next. */
export function nextStep(state: FleetState, agent: string, outline: ScheduleOutline, moment: Moment): ScheduleStep {
  const memory = state.agents.get(agent)?.schedules.get(outline.name);
  if (!memory || (outline.type !== "interval" && outline.type !== "cron")) return WAIT;
  const { now, watchingSince, steppedBackMs } = moment;
  const { cursor } = memory;
  const schedule = outline.name;
  const record = (event: ScheduleEvent): ScheduleStep => ({ action: "record", event });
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
  const standing = memory.skipReported ? reasonToSkip(state, agent, outline, now) : undefined;
  // A budget may hold it for the rest of the day, and is reported even where it first waited for something else.
  if (standing && (standing !== "budget_reached" || memory.wait?.reason === standing)) return WAIT;
  const dueAt = nextOccurrence(outline, memory, now);
  if (dueAt === undefined || dueAt > now) return { action: "wait", until: dueAt };

  const reason = reasonToSkip(state, agent, outline, now);
  if (outline.catchUp === "skip" && dueAt < watchingSince && reason !== "disabled") {
    const { count, last } = occurrencesThrough(outline, memory, dueAt, watchingSince - 1);
    return record({ type: "schedule.dropped", agent, schedule, through: isoTime(last), missed: count });
  }
  if (reason) {
    const isBudget = reason === "budget_reached";
    const running = reason === "disabled" || isBudget ? undefined : jobsInTheWay(state, agent, schedule);
    const detail = isBudget ? budgetObstacle(state, agent, recordedBudgets(state, agent), now) : undefined;
    return record({ type: "schedule.skipped", agent, schedule, dueAt: isoTime(dueAt), reason, running, detail });
  }
  const occurrence = () => {
    const { count, last } = occurrencesThrough(outline, memory, dueAt, now);
    return { dueAt: last, missed: count - 1, cursor };
  };
  return { action: "fire", cursor, occurrence };
}

/** Whether an occurrence that was worked out on an earlier state may fire on this one. */
export function isStillDue(
  state: FleetState,
  agent: string,
  schedule: string,
  occurrence: Occurrence,
  now: number,
): boolean {
  const known = state.agents.get(agent);
  const outline = known?.outline?.schedules.find(({ name }) => name === schedule);
  const memory = known?.schedules.get(schedule);
  if (!outline || memory?.cursor !== occurrence.cursor) return false;
  // A step back of the clock can bring the cursor to where it once was.
  if (outline.type === "cron" && spanOf(memory?.fired ?? [], occurrence.dueAt)) return false;
  return reasonToSkip(state, agent, outline, now) === undefined;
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

/** This spends the occurrence. */
export function skipEmptySource(
  state: FleetState,
  agent: string,
  schedule: string,
  occurrence: Occurrence,
  now: number,
): FleetEvent[] {
  if (!isStillDue(state, agent, schedule, occurrence, now)) return [];
  return [{ type: "schedule.skipped", agent, schedule, reason: "work_source_empty", dueAt: isoTime(occurrence.dueAt) }];
}

/** Enabling a schedule that has backed off lets it fire again at once. */
export function switchSchedule(state: FleetState, agent: string, outline: ScheduleOutline, on: boolean): FleetEvent[] {
  const memory = state.agents.get(agent)?.schedules.get(outline.name);
  // A supervisor may be running with an older config, and it is that one's schedule which must switch.
  if (isEnabled(memory, memory?.outline ?? outline) === on && !(on && memory?.backoff)) return [];
  return [{ type: on ? "schedule.enabled" : "schedule.disabled", agent, schedule: outline.name }];
}

/** Its own last job, or else all that fill the agent's slots. */
function jobsInTheWay(state: FleetState, agent: string, schedule: string): string[] {
  const own =
    jobOfSchedule(state, agent, schedule) ??
    settlingJobOf(state, agent, schedule) ??
    retryOfSchedule(state, agent, schedule)?.jobId;
  return own ? [own] : jobsInSlots(state, agent);
}

export function retryOfSchedule({ retries }: FleetState, agent: string, schedule: string) {
  return retries?.find((retry) => retry.agent === agent && retry.schedule === schedule);
}

function reasonToSkip(state: FleetState, agent: string, outline: ScheduleOutline, now: number): SkipReason | undefined {
  const known = state.agents.get(agent);
  if (!known?.outline || !isEnabled(known.schedules.get(outline.name), outline)) return "disabled";
  if (jobOfSchedule(state, agent, outline.name) ?? settlingJobOf(state, agent, outline.name)) return "already_running";
  if (retryOfSchedule(state, agent, outline.name)) return "retry_pending";
  if (jobsInSlots(state, agent).length >= known.outline.maxConcurrent) return "max_concurrent";
  return budgetObstacle(state, agent, recordedBudgets(state, agent), now) ? "budget_reached" : undefined;
}
