import type { Delivered } from "../../adapters/webhook-receiver.js";
import type { Receipt } from "../../commands/webhooks.js";
import { dropDelivery, isHeld, judgeDelivery, standingOfWebhook } from "../../commands/webhooks.js";
import { InvalidArgumentError } from "../../errors/base.js";
import { WorkspaceOccupiedError } from "../../errors/occupancy.js";
import { isWantOfRoom } from "../../jobs/admission.js";
import type { Fleet } from "../../jobs/fleet.js";
import { launch } from "../../jobs/launch.js";
import type { JobPlan } from "../../jobs/plan.js";
import { planJob } from "../../jobs/plan.js";
import { promptFault } from "../../jobs/prompt.js";
import type { WorkItem } from "../../jobs/work-items.js";
import type { Waiting } from "../../projections/inbox.js";
import { isSameDelivery } from "../../projections/inbox.js";
import { fleetKey } from "../../projections/keys.js";
import type { FleetStore } from "../../state/fleet-store.js";
import { skipForLease } from "../occurrences.js";

/** Resolves once the answer is on disk. The job starts later, when there is room. */
export async function acceptDelivery(fleet: Fleet, delivery: Delivered): Promise<Receipt | "too_large"> {
  const plan = planFor(fleet, delivery);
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

/** In the order that they came, for each schedule. */
export async function startWaitingDeliveries(fleet: Fleet, isHalted: () => boolean): Promise<void> {
  const held = new Set<string>();
  for (const waiting of fleet.store.ledger.read().inbox ?? []) {
    if (fleet.leavesAlone(waiting)) continue;
    const name = `${waiting.agent}/${waiting.schedule}`;
    if (!isHalted() && !held.has(name) && (await startOrDrop(fleet, waiting)) === "waits") held.add(name);
  }
}

async function startOrDrop(fleet: Fleet, waiting: Waiting): Promise<"waits" | undefined> {
  const { ledger, host } = fleet.store;
  const { agent, schedule } = waiting;
  const drop = async (detail: string) => void (await ledger.commit((state) => dropDelivery(state, waiting, detail)));
  const state = ledger.read();
  const standing = standingOfWebhook(state, agent, schedule);
  if (standing === "unknown") return drop("it is no longer a webhook schedule in the config");
  if (standing === "disabled" || isHeld(state, waiting, host.clock.now())) return "waits";
  const delivery = keptDelivery(fleet.store, waiting);
  const plan = delivery && planFor(fleet, delivery);
  // A reload has taken its schedule away, and is about to record that.
  if (!plan) return "waits";
  try {
    return void (await launch(fleet, plan));
  } catch (error) {
    if (error instanceof WorkspaceOccupiedError) await skipForLease(fleet, plan, error);
    if (isWantOfRoom(error)) return "waits";
    if (error instanceof InvalidArgumentError) return drop("its prompt would be over the limit");
    throw error;
  }
}

/** Nothing if the loaded config has no such schedule. */
function planFor(fleet: Fleet, { agent: name, schedule, deliveryId, event, body }: Delivered): JobPlan | undefined {
  const agent = fleet.loaded.agents.get(name);
  if (!agent || !Object.hasOwn(agent.config.schedules, schedule)) return undefined;
  // With no id, it is not an item that can be claimed or released.
  const workItems = [{ source: "webhook", deliveryId, event, body }] as unknown as WorkItem[];
  const plan = planJob(fleet.store, { agent, trigger: "webhook", schedule, workItems }, fleet.env);
  return { ...plan, facts: { ...plan.facts, deliveryId } };
}

/** One that was dropped had no job that ran, so its sender may deliver it again. */
function keptDelivery({ ledger }: FleetStore, delivery: Omit<Waiting, "at">): Delivered | undefined {
  for (const { event } of ledger.find(fleetKey.webhook(delivery.deliveryId))) {
    if ("deliveryId" in event && isSameDelivery(event, delivery))
      return event.type === "webhook.received" ? event : undefined;
  }
  return undefined;
}
