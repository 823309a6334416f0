import type { FleetEvent, FleetEventOf } from "../events/fleet.js";
import type { FleetState } from "../projections/fleet.js";
import type { Waiting } from "../projections/inbox.js";
import { isSameDelivery } from "../projections/inbox.js";
import { isEnabled } from "../projections/schedule.js";

const MOST_WAITING = 100;

export type Receipt = "accepted" | "duplicate" | "unknown" | "disabled" | "full";

/** What becomes of a signed request. `wasSeen` is whether this schedule has had its delivery id. */
export function judgeDelivery(
  state: FleetState,
  { agent, schedule }: FleetEventOf<"webhook.received">,
  wasSeen: boolean,
): Receipt {
  const standing = standingOfWebhook(state, agent, schedule);
  if (wasSeen || standing !== "accepted") return wasSeen ? "duplicate" : standing;
  const waiting = (state.inbox ?? []).filter((other) => other.agent === agent && other.schedule === schedule);
  return waiting.length < MOST_WAITING ? "accepted" : "full";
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
