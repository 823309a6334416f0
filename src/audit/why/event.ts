import { isRunning } from "../../commands/handlers.js";
import { explainFailure, explainUncertainty, explainWait, READINESS_ADVICE } from "../../dispatch/explain.js";
import { observedSubmission } from "../../dispatch/observed.js";
import { readinessOf } from "../../dispatch/record.js";
import { commonKey } from "../../projections/keys.js";
import { currentHop, type Submission, stageOf } from "../../projections/submission.js";
import { describeEntry } from "../history/describe.js";
import type { Causes } from "./causes.js";

export function explainEvent(causes: Causes, eventId: string): string[] {
  const own = causes.add(causes.find("dispatch", commonKey.submission(eventId), { oldestFirst: true }));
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
  const submission = observedSubmission(dispatch, dispatch.ledger.read(), eventId);
  if (!submission)
    return [`The submission of ${eventId} was lost when the ledger was repaired. Its handler may have run.`];
  const { verification } = submission;
  return [
    ...summary,
    describeStatus(causes, submission),
    ...(verification ? [`Its verifier ${verification.passed ? "passed" : "failed"}.`] : []),
  ];
}

function describeStatus({ ledgers: { dispatch, host } }: Causes, submission: Submission): string {
  if (submission.end)
    return submission.end.status === "completed" ? "It completed." : `It failed: ${explainFailure(submission)}`;
  const state = dispatch.ledger.read();
  const [uncertainty, wait] = [explainUncertainty(submission), explainWait(state, submission)];
  if (uncertainty) return `It is uncertain. ${uncertainty.detail}`;
  if (wait) return `It is waiting. ${wait.detail}`;
  if (isRunning(submission)) return `Its handler is running, in process group ${submission.claim.process.pid}.`;
  const [stage, hop] = [stageOf(submission), currentHop(submission)];
  if (hop) return `Its ${stage} hop has been sent, and may be answered until ${hop.deadline}.`;
  if (readinessOf(state, host.clock.now())?.state === "delivery_unknown") return READINESS_ADVICE;
  return `It is queued for ${stage === "handler" ? "its handler" : `its ${stage} hop`}. \`herdr-dispatch pump\` or \`watch\` moves it on.`;
}
