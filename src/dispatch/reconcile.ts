import { isRunning } from "../commands/handlers.js";
import { type Reconciliation, reconcile, reconcileReadiness } from "../commands/reconcile.js";
import { ClaimsLedgers } from "../workspaces/claims-ledgers.js";
import type { Dispatch } from "./dispatch.js";
import { forgetEnvironment } from "./handlers/environment.js";
import { runOf } from "./handlers/runs.js";
import { unrecordedEvents } from "./observed.js";

export async function reconcileEvent(dispatch: Dispatch, eventId: string, command: Reconciliation): Promise<void> {
  const { claim } = dispatch.require(eventId);
  // First, so that the decision is about the event as the operator saw it.
  await dispatch.commitIfAny((state, now) => unrecordedEvents(dispatch, state, eventId, now));
  await dispatch.commit((state) => {
    const submission = dispatch.find(state, eventId);
    const canSeeHandler = isRunning(submission) && runOf(dispatch, submission.claim).inspect().state !== "unknown";
    return submission ? reconcile(submission, command, canSeeHandler) : [];
  });
  if (command.decision !== "resend") forgetEnvironment(dispatch, eventId);
  await new ClaimsLedgers(dispatch.host, dispatch.caller).giveUp(claim?.lease);
}

export async function resendReadiness(dispatch: Dispatch, reason: string): Promise<void> {
  await dispatch.commit((state) => reconcileReadiness(state, reason));
}
