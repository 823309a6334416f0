import type { FleetEvent, FleetEventOf } from "../events/fleet.js";
import type { ProcessIdentity } from "../events/process-identity.js";
import type { FleetState, Supervisor } from "../projections/fleet-state.js";
import type { Waiting } from "../projections/inbox.js";
import { isSameDelivery, waitingFor } from "../projections/inbox.js";
import { settlingJobOf } from "../projections/running-jobs.js";
import { backedOffUntil, isEnabled } from "../projections/schedule.js";
import { nextOccurrence } from "./occurrences.js";
import { nextStep, retryOfSchedule } from "./schedules.js";
import { isSupervising } from "./supervisor.js";

const MOST_WAITING = 100;

export type Receipt = "accepted" | "duplicate" | "unknown" | "disabled" | "full";

/** What becomes of a signed request. `wasSeen` is whether this schedule has had its delivery id, and not dropped it. */
export function judgeDelivery(
  state: FleetState,
  { agent, schedule }: FleetEventOf<"webhook.received">,
  wasSeen: boolean,
): Receipt {
  if (wasSeen) return "duplicate";
  const standing = standingOfWebhook(state, agent, schedule);
  return standing === "accepted" && waitingFor(state, agent, schedule).length >= MOST_WAITING ? "full" : standing;
}

export function standingOfWebhook(
  state: FleetState,
  agent: string,
  schedule: string,
): "accepted" | "unknown" | "disabled" {
  const known = state.agents.get(agent);
  const outline = known?.outline?.schedules.find(({ name }) => name === schedule);
  if (outline?.type !== "webhook") return "unknown";
  return isEnabled(known?.schedules.get(schedule), outline) ? "accepted" : "disabled";
}

/** Whether it must wait even if its agent has room. */
export function isHeld(state: FleetState, waiting: Waiting, now: number): boolean {
  const { agent, schedule } = waiting;
  const memory = state.agents.get(agent)?.schedules.get(schedule);
  // Going past a retry or a back-off would spend the whole queue on one fault.
  return (
    settlingJobOf(state, agent, schedule) !== undefined ||
    retryOfSchedule(state, agent, schedule) !== undefined ||
    (memory !== undefined && backedOffUntil(memory, now) !== undefined) ||
    isBehindTimed(state, waiting, now)
  );
}

/** The longest waiting goes first, so that a stream of deliveries cannot starve the agent's timed schedules. */
function isBehindTimed(state: FleetState, { agent, at }: Waiting, now: number): boolean {
  const known = state.agents.get(agent);
  return (known?.outline?.schedules ?? []).some((outline) => {
    const memory = known?.schedules.get(outline.name);
    // One whose work source fails stays due, and would hold deliveries for as long.
    if (!memory || memory.wait?.reason === "work_source_failed") return false;
    if (outline.type !== "cron" && outline.type !== "interval") return false;
    if (nextStep(state, agent, outline, { now, watchingSince: 0, steppedBackMs: 0 }).action !== "fire") return false;
    return memory.cursor === undefined || (nextOccurrence(outline, memory, now) ?? now) < Date.parse(at);
  });
}

/** Where a running supervisor takes a schedule's deliveries, or why it takes none. */
export function addressOfWebhook(
  { webhooks = {} }: Supervisor,
  agent: string,
  schedule: string,
): NonNullable<Supervisor["webhooks"]> {
  const { url, fault = "No webhook is received, since webhooks.enabled is not set" } = webhooks;
  return url ? { url: `${url}/${agent}/${encodeURIComponent(schedule)}` } : { fault };
}

export function dropDelivery(
  { inbox = [] }: FleetState,
  { at: _at, configPath: _configPath, ...delivery }: Waiting,
  detail: string,
): FleetEvent[] {
  return inbox.some((waiting) => isSameDelivery(waiting, delivery))
    ? [{ type: "webhook.dropped", ...delivery, detail }]
    : [];
}

/** Only a change is recorded, since a supervisor that cannot listen tries again at each check. */
export function reportListening(
  state: FleetState,
  process: ProcessIdentity,
  { url, fault }: NonNullable<Supervisor["webhooks"]>,
): FleetEvent[] {
  const recorded = state.supervisor?.webhooks;
  if (!isSupervising(state, process) || (recorded?.url === url && recorded?.fault === fault)) return [];
  return [url ? { type: "webhooks.opened", url } : { type: "webhooks.closed", fault }];
}
