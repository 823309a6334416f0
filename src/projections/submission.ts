import type { DispatchEvent, DispatchEventOf, Outcome, Payload, Stage } from "../events/dispatch.js";
import { evolveHop, type Hop } from "./hop.js";

type Dated<Type extends DispatchEvent["type"]> = DispatchEventOf<Type> & { at: string };

/** One submission of a registered task. The CLI calls it an event, which is not a ledger event. Never changed in place. */
export interface Submission {
  readonly eventId: string;
  readonly payload: Payload;
  readonly createdAt: string;
  readonly updatedAt: string;
  readonly hops: { readonly [Name in Stage]?: Hop };
  readonly hold?: Dated<"task.held">;
  /** An uncertainty that no late answer can resolve. */
  readonly doubt?: DispatchEventOf<"task.doubted">["reason"] | "imported";
  readonly claim?: Dated<"handler.claimed">;
  /** The original herdr-dispatch claimed its handler before the import, or a repair may have lost a claim. */
  readonly wasClaimed?: boolean;
  readonly hasOverrun?: boolean;
  /** The handler's result. It becomes the `end` when the Computer role accepts it. */
  readonly outcome?: Outcome;
  readonly end?: Outcome;
  readonly reconciliation?: Dated<"task.reconciled">;
  readonly verification?: Dated<"task.verified">;
}

export function evolveSubmission(
  submission: Submission | undefined,
  event: DispatchEvent,
  at: string,
): Submission | undefined {
  if (event.type === "task.submitted") {
    return submission ?? { eventId: event.eventId, payload: event.payload, createdAt: at, updatedAt: at, hops: {} };
  }
  if (event.type === "task.imported") {
    const { eventId, payload, createdAt } = event;
    return submission ?? { eventId, payload, createdAt, updatedAt: at, hops: {}, ...importedState(event) };
  }
  return submission && Object.assign({}, submission, changeOf(submission, event, at), { updatedAt: at });
}

function importedState(event: DispatchEventOf<"task.imported" | "task.reimported">): Partial<Submission> {
  const { wasClaimed, outcome, isFinished } = event;
  return { wasClaimed, outcome, end: isFinished ? outcome : undefined, doubt: isFinished ? undefined : "imported" };
}

function changeOf({ hops, outcome, payload }: Submission, event: DispatchEvent, at: string): Partial<Submission> {
  switch (event.type) {
    case "hop.sent":
    case "hop.submitted":
    case "hop.refused":
    case "hop.doubted":
    case "hop.accepted": {
      const end = event.type === "hop.accepted" && event.stage === "computer-complete" ? outcome : undefined;
      return { hops: { ...hops, [event.stage]: evolveHop(hops[event.stage], event, at) }, hold: undefined, end };
    }
    case "task.reimported":
      return importedState(event);
    case "task.held":
      return { hold: { ...event, at } };
    case "task.doubted":
      return { doubt: event.reason, hold: undefined, ...(event.reason === "ledger_repaired" && { wasClaimed: true }) };
    case "handler.claimed":
      return { claim: { ...event, at }, hold: undefined };
    case "handler.overran":
      return { hasOverrun: true };
    case "handler.ended":
      return { outcome: event.outcome, hold: undefined, end: payload.project_agent ? undefined : event.outcome };
    case "task.verified":
      return { verification: { ...event, at } };
    case "task.reconciled": {
      const settled = { reconciliation: { ...event, at }, doubt: undefined, hold: undefined };
      if (event.decision === "resend")
        return { ...settled, hops: outcome ? { ...hops, "computer-complete": undefined } : {} };
      return { ...settled, end: { status: event.decision === "drop" ? "failed" : "completed", result: event.result } };
    }
    default:
      return {};
  }
}

/** The stage of an unfinished submission: the first hop that is not yet accepted, or its handler. */
export function stageOf({ hops, outcome, payload }: Submission): Exclude<Stage, "ready"> | "handler" {
  if (outcome) return "computer-complete";
  if (hops.consume?.state !== "accepted") return "consume";
  return payload.project_agent && hops["project-consume"]?.state !== "accepted" ? "project-consume" : "handler";
}

export function currentHop(submission: Submission): Hop | undefined {
  const stage = stageOf(submission);
  return stage === "handler" ? undefined : submission.hops[stage];
}

/** The hop whose acceptance lets the handler run. */
export function executingHop({ hops, payload }: Submission): Hop | undefined {
  return hops[payload.project_agent ? "project-consume" : "consume"];
}

export function isClaimed({ claim, wasClaimed }: Submission): boolean {
  return claim !== undefined || wasClaimed === true;
}

export function uncertaintyOf(submission: Submission) {
  return submission.end ? undefined : (submission.doubt ?? currentHop(submission)?.doubt);
}

/**
 * A project runs one event at a time: from the hop to the project until the handler's end. An uncertain event keeps its
 * turn, since it may have run or may still run.
 */
export function holdsProject(submission: Submission): boolean {
  return !submission.outcome && (submission.hops["project-consume"] !== undefined || isClaimed(submission));
}
