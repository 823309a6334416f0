import { conflict } from "../errors/dispatch.js";
import type { DispatchEvent, DispatchEventOf } from "../events/dispatch.js";
import type { DispatchState } from "../projections/dispatch.js";
import { isClaimed, type Submission } from "../projections/submission.js";
import { isRunning } from "./handlers.js";

export type Reconciliation = Pick<DispatchEventOf<"task.reconciled">, "decision" | "reason" | "result">;

/** Records an operator's decision. It invalidates the event's open nonces, and never clears a handler's claim. */
export function reconcile(submission: Submission, command: Reconciliation, canSeeHandler: boolean): DispatchEvent[] {
  const { eventId, end, outcome, hops, doubt } = submission;
  // The effects of a handler that was stopped are unknown, so an operator may still record its outcome.
  const isOpenTimeout = end?.result?.outcome === "timeout" && end === outcome && command.decision !== "resend";
  if (end && !isOpenTimeout) throw conflict(`Event ${eventId} has already ended as ${end.status}.`);
  if (isRunning(submission) && canSeeHandler) {
    throw conflict(
      `The handler of ${eventId} is still running, in process group ${submission.claim.process.pid}. Wait for it, or stop it.`,
    );
  }
  if (command.decision === "resend") {
    if (isClaimed(submission) && !outcome) {
      throw conflict(
        `The handler of ${eventId} was claimed and is never run again. Inspect its effects, then decide completed or drop.`,
      );
    }
    if (!doubt && !hops[outcome ? "computer-complete" : "consume"])
      throw conflict(`Event ${eventId} is still queued: there is nothing to resend.`);
  }
  return [{ type: "task.reconciled", eventId, ...command }];
}

export function reconcileReadiness({ readiness }: DispatchState, reason: string): DispatchEvent[] {
  if (!readiness) throw conflict("Readiness is not pending: it will be asked for with the next event.");
  return [{ type: "readiness.reconciled", reason }];
}
