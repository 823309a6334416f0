import type { FleetEvent, FleetEventOf } from "../events/fleet.js";
import type { ProcessIdentity } from "../events/process-identity.js";
import type { FleetState, Supervisor } from "../projections/fleet-state.js";
import type { DeliveryName } from "../projections/queue.js";
import { waitingFor } from "../projections/queue.js";
import { isEnabled } from "../projections/schedule.js";
import { isSupervising } from "./supervisor.js";

const MOST_WAITING = 100;

export type Receipt = "accepted" | "duplicate" | "unknown" | "disabled" | "full";

/** Decides the response to a signed delivery. `wasSeen` means that the schedule has this delivery id, not dropped. */
export function judgeDelivery(
  state: FleetState,
  { agent, schedule }: FleetEventOf<"webhook.received">,
  wasSeen: boolean,
): Receipt {
  if (wasSeen) return "duplicate";
  const status = webhookStatusOf(state, agent, schedule);
  return status === "accepted" && waitingFor(state, agent, schedule).length >= MOST_WAITING ? "full" : status;
}

export function webhookStatusOf(
  state: FleetState,
  agent: string,
  schedule: string,
): "accepted" | "unknown" | "disabled" {
  const known = state.agents.get(agent);
  const outline = known?.outline?.schedules.find(({ name }) => name === schedule);
  if (outline?.type !== "webhook") return "unknown";
  return isEnabled(known?.schedules.get(schedule), outline) ? "accepted" : "disabled";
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
  state: FleetState,
  { agent, schedule, deliveryId }: DeliveryName,
  detail: string,
): FleetEvent[] {
  const isWaiting = waitingFor(state, agent, schedule).some((waiting) => waiting.deliveryId === deliveryId);
  return isWaiting ? [{ type: "webhook.dropped", agent, schedule, deliveryId, detail }] : [];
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
