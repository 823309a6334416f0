import type { FleetEvent, FleetEventOf } from "../events/fleet.js";
import type { ProcessIdentity } from "../events/process-identity.js";
import type { FleetState, Supervisor } from "../projections/fleet.js";
import type { Waiting } from "../projections/inbox.js";
import { isSameDelivery, waitingFor } from "../projections/inbox.js";
import { isEnabled } from "../projections/schedule.js";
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

export function dropDelivery(
  { inbox = [] }: FleetState,
  { at: _at, ...delivery }: Waiting,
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
