import { DispatchError } from "../errors/dispatch.js";
import { currentHop, type Delivery, holdsProject, isClaimed, stageOf, uncertaintyOf } from "../projections/delivery.js";
import type { DispatchState } from "../projections/dispatch.js";

interface Explanation {
  reason: string;
  detail: string;
}

export const READINESS_ADVICE =
  "The Computer role has not confirmed that it is ready, so the event stays queued. A late answer still counts. " +
  "Look at its pane, then run `event reconcile-readiness --decision resend`.";

export function explainUncertainty(delivery: Delivery): Explanation | undefined {
  const reason = uncertaintyOf(delivery);
  if (!reason) return undefined;
  const stage = stageOf(delivery);
  const fault = currentHop(delivery)?.fault;
  const causes = {
    unanswered: `Its ${stage} prompt has had no answer${fault ? ` (Herdr said ${fault})` : ""}. A late one still counts.`,
    role_replaced: `The agent that was sent its ${stage} prompt has been replaced.`,
    callback_died: "Its callback stopped before it claimed the handler.",
    handler_lost: `Its handler's processes are gone and left no exit status. Their output is in ${delivery.claim?.folder}.`,
    ledger_repaired: "The ledger was repaired while it was unfinished, and some of its steps may be missing.",
    imported: "The original herdr-dispatch left it unfinished.",
  };
  const options = delivery.outcome
    ? `The handler ${delivery.outcome.status}, and \`event reconcile --decision resend\` sends only that result again.`
    : isClaimed(delivery)
      ? "The handler may have run. Inspect the project, then run `event reconcile` with completed or drop."
      : "The handler has not run. `event reconcile` can resend or drop it.";
  return { reason, detail: `${causes[reason]} ${options}` };
}

/** Why it is not moving, where the ledger can tell. */
export function explainWait({ deliveries }: DispatchState, delivery: Delivery): Explanation | undefined {
  if (delivery.end || delivery.doubt) return undefined;
  const isQueued = stageOf(delivery) === "project-consume" && !currentHop(delivery);
  const ahead =
    isQueued &&
    [...deliveries.values()].find((other) => other.payload.project === delivery.payload.project && holdsProject(other));
  if (!ahead) return delivery.hold && { reason: delivery.hold.reason, detail: delivery.hold.detail };
  const standing = uncertaintyOf(ahead) ? "is uncertain, and holds it until it is reconciled" : "has its turn";
  return { reason: "project_busy", detail: `In this project, event ${ahead.eventId} ${standing}.` };
}

export function explainFailure({ outcome, end, reconciliation, payload }: Delivery): string {
  if (end && reconciliation?.decision === "drop") return `it was dropped: ${reconciliation.reason}`;
  const result = (end ?? outcome)?.result ?? {};
  if (result.reason) return `its handler was not run, since ${result.reason}.`;
  const how =
    result.outcome === "timeout"
      ? `was stopped after ${payload.definition.timeout_seconds} s, with effects unknown`
      : `exited with status ${result.exit_code}`;
  return result.log ? `its handler ${how}. See ${result.log}` : "no result was recorded.";
}

export function eventFailed(delivery: Delivery): DispatchError {
  return new DispatchError("event_failed", `Event ${delivery.eventId} failed: ${explainFailure(delivery)}`);
}
