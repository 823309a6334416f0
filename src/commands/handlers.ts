import type { DispatchEvent, DispatchEventOf, Outcome } from "../events/dispatch.js";
import { isSameProcess, type ProcessIdentity } from "../events/process-identity.js";
import { type Delivery, executingHop, isClaimed, stageOf } from "../projections/delivery.js";
import type { DispatchState } from "../projections/dispatch.js";

export type ClaimedDelivery = Delivery & Required<Pick<Delivery, "claim">>;

function awaitsClaim(delivery: Delivery | undefined): delivery is Delivery {
  return delivery !== undefined && stageOf(delivery) === "handler" && !isClaimed(delivery) && !delivery.doubt;
}

/** An agent's handler runs in its callback's shell, and a built-in role's wherever events are being advanced. */
export function mayClaim(delivery: Delivery | undefined, self: ProcessIdentity): delivery is Delivery {
  return awaitsClaim(delivery) && isSameProcess(executingHop(delivery)?.process ?? self, self);
}

export function isRunning(delivery: Delivery | undefined): delivery is ClaimedDelivery {
  return delivery?.claim !== undefined && !delivery.outcome && !delivery.doubt && !delivery.end;
}

/** No events unless this is the one claim. */
export function claimHandler(
  { deliveries }: DispatchState,
  claim: DispatchEventOf<"handler.claimed">,
  self: ProcessIdentity,
): DispatchEvent[] {
  return mayClaim(deliveries.get(claim.eventId), self) ? [claim] : [];
}

/** Fails it with no claim, since nothing ran. */
export function refuseHandler(
  { deliveries }: DispatchState,
  eventId: string,
  reason: string,
  self: ProcessIdentity,
): DispatchEvent[] {
  const outcome: Outcome = { status: "failed", result: { outcome: "not_started", reason } };
  return mayClaim(deliveries.get(eventId), self) ? [{ type: "handler.ended", eventId, outcome }] : [];
}

/** Recorded once for each cause. */
export function holdDelivery({ deliveries }: DispatchState, hold: DispatchEventOf<"task.held">): DispatchEvent[] {
  const delivery = deliveries.get(hold.eventId);
  if (!delivery || isClaimed(delivery) || delivery.outcome) return [];
  return delivery.hold?.reason === hold.reason && delivery.hold.leaseId === hold.leaseId ? [] : [hold];
}

export function overrunHandler({ deliveries }: DispatchState, eventId: string): DispatchEvent[] {
  const delivery = deliveries.get(eventId);
  return isRunning(delivery) && !delivery.hasOverrun ? [{ type: "handler.overran", eventId }] : [];
}

/** With no outcome, its processes are gone and left none. */
export function endHandler(
  { deliveries }: DispatchState,
  eventId: string,
  outcome: Outcome | undefined,
): DispatchEvent[] {
  if (!isRunning(deliveries.get(eventId))) return [];
  return [
    outcome ? { type: "handler.ended", eventId, outcome } : { type: "task.doubted", eventId, reason: "handler_lost" },
  ];
}

export function doubtCallbacks(
  { deliveries }: DispatchState,
  isDead: (callback: ProcessIdentity) => boolean,
): DispatchEvent[] {
  return [...deliveries.values()].filter(awaitsClaim).flatMap((delivery) => {
    const callback = executingHop(delivery)?.process;
    return callback && isDead(callback)
      ? { type: "task.doubted", eventId: delivery.eventId, reason: "callback_died" }
      : [];
  });
}
