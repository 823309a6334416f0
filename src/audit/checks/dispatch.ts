import { shellLine } from "../../adapters/shell.js";
import { explainUncertainty, explainWait, READINESS_ADVICE } from "../../dispatch/explain.js";
import { observedSubmission } from "../../dispatch/observed.js";
import { readinessOf } from "../../dispatch/record.js";
import type { DispatchStore } from "../../dispatch/store.js";
import { currentHop, isClaimed, type Submission } from "../../projections/submission.js";
import { type Check, checkOf, type Finding, type Findings, STALLED_MS } from "./check.js";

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
  for (const [eventId, recorded] of state.unfinished) {
    const submission = observedSubmission(dispatch, state, eventId) ?? recorded;
    const uncertainty = explainUncertainty(submission);
    if (uncertainty)
      uncertain.push({ eventId, detail: `${eventId}: ${uncertainty.detail}`, fix: reconciliation(submission) });
    const isInProgress = currentHop(submission) !== undefined || (isClaimed(submission) && !submission.outcome);
    if (uncertainty || isInProgress || now - Date.parse(recorded.updatedAt) <= STALLED_MS) continue;
    const wait = explainWait(state, submission);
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

function reconciliation(submission: Submission): string {
  const decision = isClaimed(submission) && !submission.outcome ? "drop" : "resend";
  return `herdr-dispatch event reconcile ${shellLine(["--event-id", submission.eventId])} --confirmed --decision ${decision} --reason WHY`;
}
