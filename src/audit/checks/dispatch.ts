import { shellLine } from "../../adapters/shell.js";
import { explainUncertainty, explainWait, READINESS_ADVICE } from "../../dispatch/explain.js";
import { observedDelivery } from "../../dispatch/observed.js";
import { readinessOf } from "../../dispatch/record.js";
import type { DispatchStore } from "../../dispatch/store.js";
import { currentHop, type Delivery, isClaimed } from "../../projections/delivery.js";
import { type Check, checkOf, type Finding, type Findings, PATIENCE_MS } from "./check.js";

export function dispatchWorkChecks(dispatch: DispatchStore): Check[] {
  return Object.entries(dispatchFindings(dispatch)).map(([name, findings]) => checkOf(name, findings));
}

export function dispatchFindings(dispatch: DispatchStore): Findings {
  const [state, now] = [dispatch.ledger.read(), dispatch.host.clock.now()];
  const [uncertain, stalled]: [Finding[], Finding[]] = [[], []];
  if (readinessOf(state, now)?.state === "delivery_unknown") {
    uncertain.push({
      detail: READINESS_ADVICE,
      fix: "herdr-dispatch event reconcile-readiness --confirmed --decision resend --reason WHY",
    });
  }
  for (const [eventId, recorded] of state.deliveries) {
    const delivery = observedDelivery(dispatch, state, eventId) ?? recorded;
    const uncertainty = explainUncertainty(delivery);
    if (uncertainty)
      uncertain.push({ eventId, detail: `${eventId}: ${uncertainty.detail}`, fix: reconciliation(delivery) });
    const isAtWork = currentHop(delivery) !== undefined || (isClaimed(delivery) && !delivery.outcome);
    if (uncertainty || isAtWork || now - Date.parse(recorded.updatedAt) <= PATIENCE_MS) continue;
    const wait = explainWait(state, delivery);
    const detail = `${eventId} has not moved since ${recorded.updatedAt}. ${wait?.detail ?? "Nothing is advancing it, or its role is busy or absent."}`;
    stalled.push({
      eventId,
      detail,
      fix: wait ? shellLine(["herdbook", "why", eventId]) : "herdr-dispatch pump",
      isWarning: true,
    });
  }
  return { uncertain_hops: uncertain, stalled_events: stalled };
}

function reconciliation(delivery: Delivery): string {
  const decision = isClaimed(delivery) && !delivery.outcome ? "drop" : "resend";
  return `herdr-dispatch event reconcile ${shellLine(["--event-id", delivery.eventId])} --confirmed --decision ${decision} --reason WHY`;
}
