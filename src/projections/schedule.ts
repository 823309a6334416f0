import type { FleetEvent, SkipReason } from "../events/fleet.js";
import type { ScheduleOutline } from "../events/outline.js";

/** The first and last instant of an unbroken run of cron slots that all fired. */
export type Span = [first: number, last: number];

/** A schedule's recorded state. It is kept even after the schedule is removed from the config. */
export interface ScheduleState {
  /** The outline last recorded. */
  outline?: ScheduleOutline;
  /** The next occurrence is the first after this instant. Absent until the first run, or until a cron is armed. */
  cursor?: number;
  /** Keeps a slot from firing again after the clock steps back. */
  fired: Span[];
  /** Set by enable and disable, until `enabled` changes in the config. */
  switchedOn?: boolean;
  /** The config file in use when it was enabled or disabled, and the value of `enabled` in that file. */
  switchedUnder?: { configPath: string; enabled: boolean };
  skipReported: boolean;
  /** Why the occurrence that is due has not started, as last reported. */
  wait?: { reason: SkipReason; detail?: string };
  /** How many of its jobs have failed since the last one that completed. */
  failures?: number;
  /** It does not fire before `until`, unless the clock has stepped back to before `since`. */
  backoff?: { since: number; until: number };
  lastRunAt?: string;
  /** A repair at this time may have lost the record of a later run than `lastRunAt`. */
  barrier?: number;
  lastError?: string;
}

export type ScheduleEvent = Extract<FleetEvent, { type: `schedule.${string}` }>;

const MOST_SPANS = 4;
const CLOCK_TOLERANCE_MS = 60_000;

export function isScheduleEvent(event: FleetEvent): event is ScheduleEvent {
  return event.type.startsWith("schedule.");
}

export function spendsOccurrence(event: FleetEvent): boolean {
  return event.type === "schedule.fired" || (event.type === "schedule.skipped" && event.reason === "work_source_empty");
}

export function backedOffUntil({ backoff }: ScheduleState, now: number): number | undefined {
  return backoff && backoff.since - CLOCK_TOLERANCE_MS <= now && now < backoff.until ? backoff.until : undefined;
}

export function newSchedule(): ScheduleState {
  return { fired: [], skipReported: false };
}

export function isEnabled(schedule: ScheduleState | undefined, outline: ScheduleOutline): boolean {
  return schedule?.switchedOn ?? outline.enabled;
}

export function reconfigure(
  schedule: ScheduleState,
  outline: ScheduleOutline,
  barrier: number | undefined,
  keepsSwitch = false,
): void {
  const before = schedule.outline;
  schedule.outline = outline;
  // After a repair, the schedule may look new only because its first outline was lost.
  if (!before && barrier !== undefined) raiseBarrier(schedule, barrier);
  if (!before) return;
  const isFlipped = before.enabled !== outline.enabled && !keepsSwitch;
  if (isFlipped) Object.assign(schedule, { switchedOn: undefined, switchedUnder: undefined });
  if (isFlipped || timingOf(before) !== timingOf(outline)) restart(schedule);
}

export function noteSwitch(schedule: ScheduleState, configPath: string | undefined): void {
  const { outline } = schedule;
  schedule.switchedUnder = configPath && outline ? { configPath, enabled: outline.enabled } : undefined;
}

/** Every occurrence up to this instant counts as fired. */
export function raiseBarrier(schedule: ScheduleState, barrier: number): void {
  schedule.barrier = barrier;
  schedule.fired = [[0, barrier], ...schedule.fired.filter(([, last]) => last > barrier)];
  moveCursor(schedule, Math.max(barrier, schedule.cursor ?? 0));
}

export function evolveSchedule(schedule: ScheduleState, event: ScheduleEvent, at: string): void {
  switch (event.type) {
    case "schedule.enabled":
      schedule.switchedOn = true;
      restart(schedule);
      break;
    case "schedule.disabled":
      schedule.switchedOn = false;
      schedule.skipReported = false;
      break;
    case "schedule.skipped":
      // Polling a source that turns out to be empty uses up the occurrence.
      if (event.reason === "work_source_empty")
        moveCursor(schedule, Date.parse(schedule.outline?.type === "cron" ? event.dueAt : at));
      else schedule.skipReported = true;
      schedule.wait = { reason: event.reason, detail: event.detail };
      break;
    case "schedule.backed_off":
      schedule.backoff = { since: Date.parse(at), until: Date.parse(event.until) };
      break;
    case "schedule.armed":
      moveCursor(schedule, Date.parse(event.from));
      break;
    case "schedule.dropped":
      moveCursor(schedule, Date.parse(event.through));
      break;
    case "schedule.imported":
      if (event.disabled) schedule.switchedOn ??= false;
      if (event.lastRunAt && event.lastRunAt > (schedule.lastRunAt ?? "")) {
        moveCursor(schedule, Math.max(schedule.cursor ?? 0, Date.parse(event.lastRunAt)));
        Object.assign(schedule, { lastRunAt: event.lastRunAt, lastError: event.lastError });
      }
      break;
    case "schedule.fired": {
      const isCron = schedule.outline?.type === "cron";
      const cursor = Date.parse(isCron ? event.dueAt : at);
      if (isCron) rememberSlot(schedule, cursor, event.missed === 0);
      markRun(schedule, at, cursor);
    }
  }
}

export function markRun(schedule: ScheduleState, at: string, cursor: number | undefined): void {
  moveCursor(schedule, cursor);
  schedule.lastRunAt = at;
  schedule.barrier = undefined;
}

export function forgetFailures(schedule: ScheduleState): void {
  schedule.failures = undefined;
  schedule.backoff = undefined;
}

function timingOf(outline: ScheduleOutline): string {
  return outline.type === "cron" ? `${outline.cron} ${outline.timezone}` : outline.type;
}

/** A cron schedule ignores slots from before it was enabled or changed. An interval counts from its last run. */
function restart(schedule: ScheduleState): void {
  forgetFailures(schedule);
  const { outline, barrier, lastRunAt } = schedule;
  const lastRun = barrier ?? (lastRunAt === undefined ? undefined : Date.parse(lastRunAt));
  moveCursor(schedule, outline?.type === "interval" ? lastRun : undefined);
}

function moveCursor(schedule: ScheduleState, cursor: number | undefined): void {
  schedule.cursor = cursor;
  schedule.wait = undefined;
  schedule.skipReported = false;
}

function rememberSlot({ fired, cursor }: ScheduleState, slot: number, followsLast: boolean): void {
  const current = followsLast ? fired.find(([, last]) => last === cursor) : undefined;
  if (current) {
    current[1] = slot;
    return;
  }
  fired.push([slot, slot]);
  fired.sort(([a], [b]) => a - b);
  if (fired.length <= MOST_SPANS) return;
  // Joining two spans can only block more slots. The pair is chosen so that upcoming slots stay available.
  const index = fired[0]?.[0] === slot ? fired.length - 2 : 0;
  const pair = fired.slice(index, index + 2).flat();
  fired.splice(index, 2, [Math.min(...pair), Math.max(...pair)]);
}
