import type { Delivered } from "../../adapters/webhook-receiver.js";
import type { Receipt } from "../../commands/webhooks.js";
import { dropDelivery, judgeDelivery } from "../../commands/webhooks.js";
import { InvalidArgumentError } from "../../errors/base.js";
import { isoTime } from "../../events/commit.js";
import type { Fleet } from "../../jobs/fleet.js";
import type { JobPlan } from "../../jobs/plan.js";
import { planJob } from "../../jobs/planning.js";
import { promptFault } from "../../jobs/prompt.js";
import type { WorkItem } from "../../jobs/work-items.js";
import { fleetKey } from "../../projections/keys.js";
import type { DeliveryName, QueuedRequest } from "../../projections/queue.js";
import { isSameDelivery } from "../../projections/queue.js";
import type { FleetStore } from "../../state/fleet-store.js";
import { skipForLease } from "../occurrences.js";
import type { RequestSource } from "../request-source.js";

/** Resolves once an accepted delivery is on disk. Its job starts later, when there is capacity. */
export async function acceptDelivery(fleet: Fleet, delivery: Delivered): Promise<Receipt | "too_large"> {
  const plan = planFor(fleet, delivery, isoTime(fleet.store.host.clock.now()));
  if (!plan) return "unknown";
  if (promptFault(plan)) return "too_large";
  const event = { type: "webhook.received", ...delivery } as const;
  let receipt: Receipt = "unknown";
  await fleet.store.ledger.commit((state) => {
    receipt = judgeDelivery(state, event, keptDelivery(fleet.store, event) !== undefined);
    return receipt === "accepted" ? [event] : [];
  });
  return receipt;
}

/** The deliveries that have been accepted, and wait for their jobs. */
export const deliveries: RequestSource<Extract<QueuedRequest, { kind: "delivery" }>> = {
  plan(fleet, request) {
    const delivery = keptDelivery(fleet.store, request);
    return delivery && planFor(fleet, delivery, request.at);
  },
  reasonToDrop: (error) => (error instanceof InvalidArgumentError ? "its prompt would be over the limit" : undefined),
  drop: dropDelivery,
  laneOf: ({ agent, schedule }) => `${agent}/${schedule}`,
  onOccupied: skipForLease,
};

/** Returns undefined if the loaded config has no such schedule. */
function planFor(
  fleet: Fleet,
  { agent: name, schedule, deliveryId, event, body }: Delivered,
  at: string,
): JobPlan | undefined {
  const agent = fleet.agentWithSchedule(name, schedule);
  if (!agent) return undefined;
  const request = { kind: "delivery", agent: name, schedule, deliveryId, at } as const;
  // With no id, it is not an item that can be claimed or released.
  const workItems = [{ source: "webhook", deliveryId, event, body }] as unknown as WorkItem[];
  const plan = planJob(fleet.store, { request, agent, trigger: "webhook", schedule, workItems }, fleet.env);
  return { ...plan, facts: { ...plan.facts, deliveryId } };
}

/** Finds a recorded delivery. A dropped one does not count: no job ran for it, so its sender may deliver it again. */
function keptDelivery({ ledger }: FleetStore, delivery: DeliveryName): Delivered | undefined {
  for (const { event } of ledger.find(fleetKey.webhook(delivery.deliveryId))) {
    if ("deliveryId" in event && isSameDelivery(event, delivery))
      return event.type === "webhook.received" ? event : undefined;
  }
  return undefined;
}
