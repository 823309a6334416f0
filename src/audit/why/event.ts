import { isRunning } from "../../commands/handlers.js";
import { explainFailure, explainUncertainty, explainWait, READINESS_ADVICE } from "../../dispatch/explain.js";
import { observedDelivery } from "../../dispatch/observed.js";
import { readinessOf } from "../../dispatch/record.js";
import { currentHop, type Delivery, stageOf } from "../../projections/delivery.js";
import { commonKey } from "../../projections/keys.js";
import { describeEntry } from "../history/describe.js";
import type { Causes } from "./causes.js";

export function explainEvent(causes: Causes, eventId: string): string[] {
  const own = causes.add(causes.find("dispatch", commonKey.delivery(eventId), { oldestFirst: true }));
  const summary: string[] = [];
  for (const entry of own) {
    const { event } = entry;
    if ("payload" in event || event.type === "task.reconciled") summary.push(`${describeEntry(entry)}.`);
    if (event.type === "handler.claimed" && event.lease) causes.addLease(event.lease.id);
    if (event.type !== "task.held" || !event.leaseId) continue;
    const [claim] = causes.addLease(event.leaseId);
    const owner = claim && "owner" in claim.event ? ` of "${claim.event.owner}"` : "";
    summary.push(`It waited for the claim${owner} (${event.leaseId}).`);
  }
  const { dispatch } = causes.ledgers;
  const delivery = observedDelivery(dispatch, dispatch.ledger.read(), eventId);
  if (!delivery)
    return [`The submission of ${eventId} was lost when the ledger was repaired. Its handler may have run.`];
  const { verification } = delivery;
  return [
    ...summary,
    standing(causes, delivery),
    ...(verification ? [`Its verifier ${verification.passed ? "passed" : "failed"}.`] : []),
  ];
}

function standing({ ledgers: { dispatch, host } }: Causes, delivery: Delivery): string {
  if (delivery.end)
    return delivery.end.status === "completed" ? "It completed." : `It failed: ${explainFailure(delivery)}`;
  const state = dispatch.ledger.read();
  const [uncertainty, wait] = [explainUncertainty(delivery), explainWait(state, delivery)];
  if (uncertainty) return `It is uncertain. ${uncertainty.detail}`;
  if (wait) return `It is waiting. ${wait.detail}`;
  if (isRunning(delivery)) return `Its handler is running, in process group ${delivery.claim.process.pid}.`;
  const [stage, hop] = [stageOf(delivery), currentHop(delivery)];
  if (hop) return `Its ${stage} hop has been sent, and may be answered until ${hop.deadline}.`;
  if (readinessOf(state, host.clock.now())?.state === "delivery_unknown") return READINESS_ADVICE;
  return `It is queued for ${stage === "handler" ? "its handler" : `its ${stage} hop`}. \`herdr-dispatch pump\` or \`watch\` moves it on.`;
}
