import { DispatchError } from "../errors/dispatch.js";
import type { DispatchState } from "../projections/dispatch.js";
import {
  currentHop,
  holdsProject,
  isClaimed,
  type Submission,
  stageOf,
  uncertaintyOf,
} from "../projections/submission.js";

interface Explanation {
  reason: string;
  detail: string;
}

export const READINESS_ADVICE =
  "The Computer role has not confirmed that it is ready, so the event stays queued. A late answer still counts. " +
  "Look at its pane, then run `event reconcile-readiness --decision resend`.";

export function explainUncertainty(submission: Submission): Explanation | undefined {
  const reason = uncertaintyOf(submission);
  if (!reason) return undefined;
  const stage = stageOf(submission);
  const fault = currentHop(submission)?.fault;
  const causes = {
    unanswered: `Its ${stage} prompt has had no answer${fault ? ` (Herdr said ${fault})` : ""}. A late one still counts.`,
    role_replaced: `The agent that was sent its ${stage} prompt has been replaced.`,
    callback_died: "Its callback stopped before it claimed the handler.",
    handler_lost: `Its handler's processes are gone and left no exit status. Their output is in ${submission.claim?.folder}.`,
    ledger_repaired: "The ledger was repaired while it was unfinished, and some of its steps may be missing.",
    imported: "The original herdr-dispatch left it unfinished.",
  };
  const options = submission.outcome
    ? `The handler ${submission.outcome.status}, and \`event reconcile --decision resend\` sends only that result again.`
    : isClaimed(submission)
      ? "The handler may have run. Inspect the project, then run `event reconcile` with completed or drop."
      : "The handler has not run. `event reconcile` can resend or drop it.";
  return { reason, detail: `${causes[reason]} ${options}` };
}

/** Why the event is waiting, if the ledger shows a reason. */
export function explainWait({ unfinished }: DispatchState, submission: Submission): Explanation | undefined {
  if (submission.end || submission.doubt) return undefined;
  const isQueued = stageOf(submission) === "project-consume" && !currentHop(submission);
  const ahead =
    isQueued &&
    [...unfinished.values()].find(
      (other) => other.payload.project === submission.payload.project && holdsProject(other),
    );
  if (!ahead) return submission.hold && { reason: submission.hold.reason, detail: submission.hold.detail };
  const itsState = uncertaintyOf(ahead) ? "is uncertain, and holds it until it is reconciled" : "has its turn";
  return { reason: "project_busy", detail: `In this project, event ${ahead.eventId} ${itsState}.` };
}

export function explainFailure({ outcome, end, reconciliation, payload }: Submission): string {
  if (end && reconciliation?.decision === "drop") return `it was dropped: ${reconciliation.reason}`;
  const result = (end ?? outcome)?.result ?? {};
  if (result.reason) return `its handler was not run, since ${result.reason}.`;
  const how =
    result.outcome === "timeout"
      ? `was stopped after ${payload.definition.timeout_seconds} s, with effects unknown`
      : `exited with status ${result.exit_code}`;
  return result.log ? `its handler ${how}. See ${result.log}` : "no result was recorded.";
}

export function eventFailed(submission: Submission): DispatchError {
  return new DispatchError("event_failed", `Event ${submission.eventId} failed: ${explainFailure(submission)}`);
}
