import { isoTime } from "../events/commit.js";
import { type Delivery, evolveDelivery, isClaimed } from "../projections/delivery.js";
import type { DispatchState } from "../projections/dispatch.js";
import type { Hop } from "../projections/hop.js";
import { dispatchKey } from "../projections/keys.js";
import { explainUncertainty, explainWait } from "./explain.js";
import { unrecorded } from "./observed.js";
import type { DispatchStore } from "./store.js";

// An event as `herdr-dispatch` prints it, in the original's shape. Not even the hash of a nonce is in it.

interface Transition {
  stage?: string;
  from: string | null;
  to: string | null;
  at: string;
}

/** As of `state`, which is the last that was read, with what has lapsed since and nobody has yet recorded. */
export function recordOf(dispatch: DispatchStore, state: DispatchState, eventId: string) {
  const now = dispatch.host.clock.now();
  const history = [
    ...dispatch.historyOf(dispatchKey.delivery(eventId)).map(({ event, commit }) => ({ event, at: commit.at })),
    ...unrecorded(dispatch, state, eventId, now).map((event) => ({ event, at: isoTime(now) })),
  ];
  let delivery: Delivery | undefined;
  const [transitions, handoffs]: [Transition[], Transition[]] = [[], []];
  for (const { event, at } of history) {
    const before = delivery && statesOf(delivery);
    delivery = evolveDelivery(delivery, event, at);
    for (const [stage, to] of Object.entries(delivery ? statesOf(delivery) : {})) {
      const from = before?.[stage as keyof typeof before] ?? null;
      if (from === to) continue;
      if (stage === "state") transitions.push({ from, to, at });
      else handoffs.push({ stage, from, to, at });
    }
  }
  return delivery && { ...viewOf(state, delivery), transitions, handoffs };
}

function hopView(hop: Hop | undefined, state: string | null) {
  return state
    ? {
        state,
        terminal_id: hop?.generation.terminal,
        sent_at: hop?.sentAt,
        deadline: hop?.deadline,
        accepted_at: hop?.acceptedAt,
        error: hop?.fault,
      }
    : undefined;
}

function viewOf(state: DispatchState, delivery: Delivery) {
  const { hops, claim, reconciliation, verification } = delivery;
  const states = statesOf(delivery);
  return {
    event_id: delivery.eventId,
    ...hopView(hops.consume, states.state),
    uncertainty: explainUncertainty(delivery),
    waiting: explainWait(state, delivery),
    result: delivery.end?.result,
    created_at: delivery.createdAt,
    updated_at: delivery.updatedAt,
    payload: delivery.payload,
    project_delivery: hopView(hops["project-consume"], states.project_delivery),
    execution_claim: isClaimed(delivery)
      ? { at: claim?.at, pid: claim?.process.pid, folder: claim?.folder, lease_id: claim?.lease?.id }
      : undefined,
    project_result: delivery.outcome?.result,
    computer_return: hopView(hops["computer-complete"], states.computer_return),
    reconciliation: reconciliation && {
      decision: reconciliation.decision,
      reason: reconciliation.reason,
      at: reconciliation.at,
    },
    verification: verification && { passed: verification.passed, at: verification.at, result: verification.result },
  };
}

function statesOf({
  hops,
  end,
  outcome,
  doubt,
  payload,
}: Delivery): Record<"state" | "project_delivery" | "computer_return", string | null> {
  const hasProject = payload.project_agent !== undefined;
  const isUnknown = doubt !== undefined && (doubt === "imported" || doubt === "ledger_repaired" || !hasProject);
  const isForwarded = hasProject && (hops.consume?.state === "accepted" || outcome !== undefined);
  const project = outcome?.status ?? (doubt ? "delivery_unknown" : (hops["project-consume"]?.state ?? "queued"));
  return {
    state: end?.status ?? (isUnknown ? "delivery_unknown" : outcome ? "accepted" : (hops.consume?.state ?? "queued")),
    project_delivery: isForwarded ? project : null,
    computer_return: hops["computer-complete"]?.state ?? (hasProject && outcome && !end ? "queued" : null),
  };
}

export function readinessOf({ readiness }: DispatchState, now: number) {
  if (!readiness) return null;
  const isOverdue = now >= Date.parse(readiness.deadline);
  return hopView(
    readiness,
    readiness.state === "accepted" ? "ready" : isOverdue ? "delivery_unknown" : readiness.state,
  );
}

/** Newest first, as of the last read. */
export function* submittedIds({ ledger }: DispatchStore): Generator<string> {
  for (const { event } of ledger.find(dispatchKey.submissions)) if ("payload" in event) yield event.eventId;
}
