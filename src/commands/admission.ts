import { ConcurrencyLimitError } from "../errors/fleet.js";
import { BudgetReachedError } from "../errors/work.js";
import type { SkipReason } from "../events/fleet.js";
import type { AgentOutline, DailyBudget, ScheduleOutline } from "../events/outline.js";
import type { FleetState } from "../projections/fleet-state.js";
import {
  isSameDelivery,
  type PlannedRetry,
  type QueuedRequest,
  retryOfJob,
  retryOfSchedule,
  type WaitingDelivery,
} from "../projections/queue.js";
import { jobOfSchedule, jobsInSlots, settlingJobOf, watchedJob } from "../projections/running-jobs.js";
import { backedOffUntil, isEnabled, type ScheduleState } from "../projections/schedule.js";
import { type Budgets, budgetObstacle, budgetsOf } from "./budget.js";
import { nextOccurrence, type Occurrence, spanOf } from "./occurrences.js";

/** Every job begins as a start request. */
export type StartRequest =
  | QueuedRequest
  /** A trigger or a fork. It is refused in cases where other kinds would wait. */
  | { kind: "manual"; agent: string; bypassLimit?: boolean }
  /** With no `occurrence`, this is for a further work item of one that just fired, or checks whether one could fire. */
  | { kind: "schedule"; agent: string; schedule: string; occurrence?: Occurrence }
  /** On a worker. The coordinator has admitted it. */
  | { kind: "granted"; agent: string };

/** Reasons that are not a `SkipReason` clear without intervention, and are not recorded. */
type WaitReason = SkipReason | "not_due" | "backed_off" | "behind_others";

export type Admission =
  | { verdict: "start"; bypassesLimit?: true }
  /** `running` has the jobs that it waits for. `toError` is for a caller who cannot wait. */
  | { verdict: "wait"; reason: WaitReason; running?: string[]; detail?: string; toError?(): Error }
  /** It can never start. */
  | { verdict: "drop"; detail: string }
  /** It has been started or dropped already. */
  | { verdict: "gone" };

/** The limits of an agent that only its caller knows, such as one that a program added beside another's supervisor. */
export interface OwnLimits {
  agent: AgentOutline;
  fleet: DailyBudget | undefined;
}

const START: Admission = { verdict: "start" };
const GONE: Admission = { verdict: "gone" };

/** Whether a job may start now. It is called early to save work, and again under the ledger's lock. */
export function admit(state: FleetState, request: StartRequest, now: number, own?: OwnLimits): Admission {
  switch (request.kind) {
    case "granted":
      return START;
    case "manual":
      return checkLimits(state, request.agent, now, own, request.bypassLimit);
    case "retry":
      return checkRetry(state, request, now, own) ?? checkLimits(state, request.agent, now, own);
    case "delivery":
      return checkDelivery(state, request, now) ?? checkLimits(state, request.agent, now);
    case "schedule":
      return checkSchedule(state, request, now) ?? checkLimits(state, request.agent, now);
  }
}

/** The recorded limits hold for every process, whatever its copy of the config says. */
export function limitsOf(state: FleetState, agent: string, own?: OwnLimits): { slots: number; budgets: Budgets } {
  const outline = outlineOf(state, agent, own);
  return {
    slots: outline?.maxConcurrent ?? 1,
    budgets: budgetsOf(outline, (state.config ?? { budget: own?.fleet }).budget),
  };
}

export function freeSlotsOf(state: FleetState, agent: string): number {
  return limitsOf(state, agent).slots - jobsInSlots(state, agent).length;
}

function checkLimits(state: FleetState, agent: string, now: number, own?: OwnLimits, bypassLimit = false): Admission {
  const { slots, budgets } = limitsOf(state, agent, own);
  const running = jobsInSlots(state, agent);
  const isFull = running.length >= slots;
  if (isFull && !bypassLimit)
    return wait("max_concurrent", { running, toError: () => new ConcurrencyLimitError(agent, running.length, slots) });
  const detail = budgetObstacle(state, agent, budgets, now);
  if (detail) return wait("budget_reached", { detail, toError: () => new BudgetReachedError(agent, detail) });
  return isFull ? { verdict: "start", bypassesLimit: true } : START;
}

function checkRetry(state: FleetState, retry: PlannedRetry, now: number, own?: OwnLimits): Admission | undefined {
  const { jobId, agent, schedule } = retry;
  if (!retryOfJob(state, jobId)) return GONE;
  // The failed job's hooks come first, so that they see the workspace and the labels as it left them.
  if (Date.parse(retry.dueAt) > now || watchedJob(state, jobId)) return wait("not_due");
  if (!outlineOf(state, agent, own)) return { verdict: "drop", detail: "its agent is no longer in the fleet" };
  if (schedule === undefined) return undefined;
  const { outline, scheduleState } = scheduleIn(state, agent, schedule);
  if (outline && isEnabled(scheduleState, outline)) return undefined;
  return { verdict: "drop", detail: "its schedule has been disabled or removed" };
}

function checkDelivery(state: FleetState, delivery: WaitingDelivery, now: number): Admission | undefined {
  const { agent, schedule } = delivery;
  if (!state.inbox?.some((waiting) => isSameDelivery(waiting, delivery))) return GONE;
  const { outline, scheduleState } = scheduleIn(state, agent, schedule);
  if (outline?.type !== "webhook")
    return { verdict: "drop", detail: "it is no longer a webhook schedule in the config" };
  if (!isEnabled(scheduleState, outline)) return wait("disabled");
  if (settlingJobOf(state, agent, schedule)) return wait("already_running");
  // Ignoring a pending retry or a back-off would let one fault fail every queued delivery.
  return (
    checkFailures(state, agent, schedule, now) ??
    (isBehindTimed(state, delivery, now) ? wait("behind_others") : undefined)
  );
}

function checkSchedule(
  state: FleetState,
  { agent, schedule, occurrence }: Extract<StartRequest, { kind: "schedule" }>,
  now: number,
): Admission | undefined {
  const { outline, scheduleState } = scheduleIn(state, agent, schedule);
  if (!outline || !scheduleState) return GONE;
  if (occurrence && isAlreadyHandled(outline, scheduleState, occurrence)) return GONE;
  if (!isEnabled(scheduleState, outline)) return wait("disabled");
  const own = jobOfSchedule(state, agent, schedule) ?? settlingJobOf(state, agent, schedule);
  // The jobs of a work source each have an item of their own, and so can run side by side.
  const mayOverlap = outline.hasWorkSource && freeSlotsOf(state, agent) > 0;
  if (own && !mayOverlap) return wait("already_running", { running: [own] });
  return checkFailures(state, agent, schedule, now);
}

function checkFailures(state: FleetState, agent: string, schedule: string, now: number): Admission | undefined {
  const retry = retryOfSchedule(state, agent, schedule);
  if (retry) return wait("retry_pending", { running: [retry.jobId] });
  const { scheduleState } = scheduleIn(state, agent, schedule);
  return scheduleState && backedOffUntil(scheduleState, now) !== undefined ? wait("backed_off") : undefined;
}

function isAlreadyHandled(outline: ScheduleOutline, { cursor, fired }: ScheduleState, occurrence: Occurrence): boolean {
  // A step back of the clock can bring the cursor to where it once was.
  return cursor !== occurrence.cursor || (outline.type === "cron" && spanOf(fired, occurrence.dueAt) !== undefined);
}

/** The longest waiting goes first, so that a stream of deliveries cannot starve the agent's timed schedules. */
function isBehindTimed(state: FleetState, { agent, at }: WaitingDelivery, now: number): boolean {
  const known = state.agents.get(agent);
  return (known?.outline?.schedules ?? []).some((outline) => {
    const scheduleState = known?.schedules.get(outline.name);
    // A schedule whose work source fails stays due, and would block deliveries for as long as it fails.
    if (!scheduleState || scheduleState.wait?.reason === "work_source_failed") return false;
    if (outline.type !== "cron" && outline.type !== "interval") return false;
    const dueAt = nextOccurrence(outline, scheduleState, now) ?? Number.POSITIVE_INFINITY;
    const cameFirst = dueAt <= now && (scheduleState.cursor === undefined || dueAt < Date.parse(at));
    return cameFirst && admit(state, { kind: "schedule", agent, schedule: outline.name }, now).verdict === "start";
  });
}

function outlineOf(state: FleetState, agent: string, own: OwnLimits | undefined): AgentOutline | undefined {
  return state.agents.get(agent)?.outline ?? own?.agent;
}

function scheduleIn(state: FleetState, agent: string, schedule: string) {
  const known = state.agents.get(agent);
  return {
    outline: known?.outline?.schedules.find(({ name }) => name === schedule),
    scheduleState: known?.schedules.get(schedule),
  };
}

function wait(
  reason: WaitReason,
  more?: Omit<Extract<Admission, { verdict: "wait" }>, "verdict" | "reason">,
): Admission {
  return { verdict: "wait", reason, ...more };
}
