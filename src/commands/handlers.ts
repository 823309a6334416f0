import type { DispatchEvent, DispatchEventOf, Outcome } from "../events/dispatch.js";
import { isSameProcess, type ProcessIdentity } from "../events/process-identity.js";
import type { DispatchState } from "../projections/dispatch.js";
import { executingHop, isClaimed, type Submission, stageOf } from "../projections/submission.js";

export type ClaimedSubmission = Submission & Required<Pick<Submission, "claim">>;

function awaitsClaim(submission: Submission | undefined): submission is Submission {
  return submission !== undefined && stageOf(submission) === "handler" && !isClaimed(submission) && !submission.doubt;
}

/** An agent role's handler runs in its callback's shell. A built-in role's runs in any process that advances events. */
export function mayClaim(submission: Submission | undefined, self: ProcessIdentity): submission is Submission {
  return awaitsClaim(submission) && isSameProcess(executingHop(submission)?.process ?? self, self);
}

export function isRunning(submission: Submission | undefined): submission is ClaimedSubmission {
  return submission?.claim !== undefined && !submission.outcome && !submission.doubt && !submission.end;
}

/** No events if the handler is already claimed, or is not this process's to run. */
export function claimHandler(
  { unfinished }: DispatchState,
  claim: DispatchEventOf<"handler.claimed">,
  self: ProcessIdentity,
): DispatchEvent[] {
  return mayClaim(unfinished.get(claim.eventId), self) ? [claim] : [];
}

/** Fails the event without claiming its handler, since nothing ran. */
export function refuseHandler(
  { unfinished }: DispatchState,
  eventId: string,
  reason: string,
  self: ProcessIdentity,
): DispatchEvent[] {
  const outcome: Outcome = { status: "failed", result: { outcome: "not_started", reason } };
  return mayClaim(unfinished.get(eventId), self) ? [{ type: "handler.ended", eventId, outcome }] : [];
}

/** Records a hold only once for each cause. */
export function holdSubmission({ unfinished }: DispatchState, hold: DispatchEventOf<"task.held">): DispatchEvent[] {
  const submission = unfinished.get(hold.eventId);
  if (!submission || isClaimed(submission) || submission.outcome) return [];
  return submission.hold?.reason === hold.reason && submission.hold.leaseId === hold.leaseId ? [] : [hold];
}

export function overrunHandler({ unfinished }: DispatchState, eventId: string): DispatchEvent[] {
  const submission = unfinished.get(eventId);
  return isRunning(submission) && !submission.hasOverrun ? [{ type: "handler.overran", eventId }] : [];
}

/** An undefined `outcome` means that the handler's processes are gone and left no result. */
export function endHandler(
  { unfinished }: DispatchState,
  eventId: string,
  outcome: Outcome | undefined,
): DispatchEvent[] {
  if (!isRunning(unfinished.get(eventId))) return [];
  return [
    outcome ? { type: "handler.ended", eventId, outcome } : { type: "task.doubted", eventId, reason: "handler_lost" },
  ];
}

/** Marks as uncertain each event whose callback died before it claimed the handler. */
export function doubtCallbacks(
  { unfinished }: DispatchState,
  isDead: (callback: ProcessIdentity) => boolean,
): DispatchEvent[] {
  return [...unfinished.values()].filter(awaitsClaim).flatMap((submission) => {
    const callback = executingHop(submission)?.process;
    return callback && isDead(callback)
      ? { type: "task.doubted", eventId: submission.eventId, reason: "callback_died" }
      : [];
  });
}
