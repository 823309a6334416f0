import type { CronOutline, TimedOutline } from "../events/outline.js";
import type { ScheduleState, Span } from "../projections/schedule.js";
import { nextSlot } from "./cron.js";

/** Counting cron slots takes a calculation for each, so the count stops here. */
const MOST_MISSED_SLOTS = 10_000;

export interface Occurrence {
  dueAt: number;
  missed: number;
  /** The schedule's cursor when this was computed. If it has moved since, the occurrence has already been handled. */
  cursor: number | undefined;
}

type ScheduleHistory = Pick<ScheduleState, "cursor" | "fired">;

/** The oldest occurrence that has not been dealt with. It is in the past when the schedule is overdue. */
export function nextOccurrence(
  outline: TimedOutline,
  { cursor, fired }: ScheduleHistory,
  now: number,
): number | undefined {
  if (outline.type === "cron") return nextUnfiredSlot(outline, fired, cursor ?? now);
  return cursor === undefined ? now : cursor + outline.intervalMs;
}

/** How many occurrences there are from `first` up to and including `until`, and the last of them. */
export function occurrencesThrough(
  outline: TimedOutline,
  { fired }: ScheduleHistory,
  first: number,
  until: number,
): { count: number; last: number } {
  if (outline.type === "interval") {
    const later = Math.floor((until - first) / outline.intervalMs);
    return { count: later + 1, last: first + later * outline.intervalMs };
  }
  let last = first;
  for (let count = 1; ; count++) {
    const slot = nextUnfiredSlot(outline, fired, last);
    if (slot === undefined || slot > until) return { count, last };
    if (count > MOST_MISSED_SLOTS) return { count, last: lastSlotThrough(outline, fired, slot, until) };
    last = slot;
  }
}

export function spanOf(fired: Span[], slot: number): Span | undefined {
  return fired.find(([first, last]) => first <= slot && slot <= last);
}

function lastSlotThrough(outline: CronOutline, fired: Span[], first: number, until: number): number {
  let last = first;
  let bound = until;
  while (last < bound) {
    const middle = Math.floor((last + bound) / 2);
    const slot = nextUnfiredSlot(outline, fired, middle);
    if (slot !== undefined && slot <= until) last = slot;
    else bound = middle;
  }
  return last;
}

function nextUnfiredSlot(outline: CronOutline, fired: Span[], after: number): number | undefined {
  const slot = nextSlot(outline.cron, outline.timezone, after);
  const span = slot !== undefined && spanOf(fired, slot);
  return span ? nextUnfiredSlot(outline, fired, span[1]) : slot;
}
