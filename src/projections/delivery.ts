import type { DispatchEvent, DispatchEventOf, Outcome, Payload, Stage } from "../events/dispatch.js";
import { evolveHop, type Hop } from "./hop.js";

type Dated<Type extends DispatchEvent["type"]> = DispatchEventOf<Type> & { at: string };

/** What `herdr-dispatch` calls an event: one submitted task, on its way. Never changed in place. */
export interface Delivery {
  readonly eventId: string;
  readonly payload: Payload;
  readonly createdAt: string;
  readonly updatedAt: string;
  readonly hops: { readonly [Name in Stage]?: Hop };
  readonly hold?: Dated<"task.held">;
  /** An uncertainty that no late answer can resolve. */
  readonly doubt?: DispatchEventOf<"task.doubted">["reason"] | "imported";
  readonly claim?: Dated<"handler.claimed">;
  /** The original claimed it before the switch, or a claim may have been lost in a repair. */
  readonly wasClaimed?: boolean;
  readonly hasOverrun?: boolean;
  /** The handler's. It becomes the `end` when the Computer role accepts it. */
  readonly outcome?: Outcome;
  readonly end?: Outcome;
  readonly reconciliation?: Dated<"task.reconciled">;
  readonly verification?: Dated<"task.verified">;
}

export function evolveDelivery(delivery: Delivery | undefined, event: DispatchEvent, at: string): Delivery | undefined {
  if (event.type === "task.submitted") {
    return delivery ?? { eventId: event.eventId, payload: event.payload, createdAt: at, updatedAt: at, hops: {} };
  }
  if (event.type === "task.imported") {
    const { eventId, payload, createdAt } = event;
    return delivery ?? { eventId, payload, createdAt, updatedAt: at, hops: {}, ...standingInOriginal(event) };
  }
  return delivery && Object.assign({}, delivery, changeOf(delivery, event, at), { updatedAt: at });
}

function standingInOriginal(event: DispatchEventOf<"task.imported" | "task.reimported">): Partial<Delivery> {
  const { wasClaimed, outcome, isFinished } = event;
  return { wasClaimed, outcome, end: isFinished ? outcome : undefined, doubt: isFinished ? undefined : "imported" };
}

function changeOf({ hops, outcome, payload }: Delivery, event: DispatchEvent, at: string): Partial<Delivery> {
  switch (event.type) {
    case "hop.sent":
    case "hop.submitted":
    case "hop.refused":
    case "hop.doubted":
    case "hop.accepted": {
      const end = event.type === "hop.accepted" && event.stage === "computer-complete" ? outcome : undefined;
      return { hops: { ...hops, [event.stage]: evolveHop(hops[event.stage], event, at) }, hold: undefined, end };
    }
    case "task.reimported":
      return standingInOriginal(event);
    case "task.held":
      return { hold: { ...event, at } };
    case "task.doubted":
      return { doubt: event.reason, hold: undefined, ...(event.reason === "ledger_repaired" && { wasClaimed: true }) };
    case "handler.claimed":
      return { claim: { ...event, at }, hold: undefined };
    case "handler.overran":
      return { hasOverrun: true };
    case "handler.ended":
      return { outcome: event.outcome, hold: undefined, end: payload.project_agent ? undefined : event.outcome };
    case "task.verified":
      return { verification: { ...event, at } };
    case "task.reconciled": {
      const settled = { reconciliation: { ...event, at }, doubt: undefined, hold: undefined };
      if (event.decision === "resend")
        return { ...settled, hops: outcome ? { ...hops, "computer-complete": undefined } : {} };
      return { ...settled, end: { status: event.decision === "drop" ? "failed" : "completed", result: event.result } };
    }
    default:
      return {};
  }
}

/** What an unfinished delivery is at: the hop that is not yet accepted, or its handler. */
export function stageOf({ hops, outcome, payload }: Delivery): Exclude<Stage, "ready"> | "handler" {
  if (outcome) return "computer-complete";
  if (hops.consume?.state !== "accepted") return "consume";
  return payload.project_agent && hops["project-consume"]?.state !== "accepted" ? "project-consume" : "handler";
}

export function currentHop(delivery: Delivery): Hop | undefined {
  const stage = stageOf(delivery);
  return stage === "handler" ? undefined : delivery.hops[stage];
}

/** The hop whose acceptance lets the handler run. */
export function executingHop({ hops, payload }: Delivery): Hop | undefined {
  return hops[payload.project_agent ? "project-consume" : "consume"];
}

export function isClaimed({ claim, wasClaimed }: Delivery): boolean {
  return claim !== undefined || wasClaimed === true;
}

export function uncertaintyOf(delivery: Delivery) {
  return delivery.end ? undefined : (delivery.doubt ?? currentHop(delivery)?.doubt);
}

/** From its hop to the project until its handler's end. An uncertain one holds on, since it may yet run or have run. */
export function holdsProject(delivery: Delivery): boolean {
  return !delivery.outcome && (delivery.hops["project-consume"] !== undefined || isClaimed(delivery));
}
