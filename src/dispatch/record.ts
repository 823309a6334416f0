import { isoTime } from "../events/commit.js";
import type { DispatchState } from "../projections/dispatch.js";
import type { Hop } from "../projections/hop.js";
import { dispatchKey } from "../projections/keys.js";
import { evolveSubmission, isClaimed, type Submission } from "../projections/submission.js";
import { explainUncertainty, explainWait } from "./explain.js";
import { unrecordedEvents } from "./observed.js";
import type { DispatchStore } from "./store.js";

// An event as `herdr-dispatch` prints it, in the original program's shape. It holds no nonce, nor the hash of one.

interface Transition {
  stage?: string;
  from: string | null;
  to: string | null;
  at: string;
}

/** As of `state`, which must be the last that was read, plus what has happened since and is not yet recorded. */
export function recordOf(dispatch: DispatchStore, state: DispatchState, eventId: string) {
  const now = dispatch.host.clock.now();
  const history = [
    ...dispatch.historyOf(dispatchKey.submission(eventId)).map(({ event, commit }) => ({ event, at: commit.at })),
    ...unrecordedEvents(dispatch, state, eventId, now).map((event) => ({ event, at: isoTime(now) })),
  ];
  let submission: Submission | undefined;
  const [transitions, handoffs]: [Transition[], Transition[]] = [[], []];
  for (const { event, at } of history) {
    const before = submission && statesOf(submission);
    submission = evolveSubmission(submission, event, at);
    for (const [stage, to] of Object.entries(submission ? statesOf(submission) : {})) {
      const from = before?.[stage as keyof typeof before] ?? null;
      if (from === to) continue;
      if (stage === "state") transitions.push({ from, to, at });
      else handoffs.push({ stage, from, to, at });
    }
  }
  return submission && { ...viewOf(state, submission), transitions, handoffs };
}

function hopView(hop: Hop | undefined, state: string | null) {
  return state
    ? {
        state,
        terminal_id: hop?.generation.terminal,
        sent_at: hop?.sentAt,
        deadline: hop?.deadline,
        accepted_at: hop?.acceptedAt,
        error: hop?.fault,
      }
    : undefined;
}

function viewOf(state: DispatchState, submission: Submission) {
  const { hops, claim, reconciliation, verification } = submission;
  const states = statesOf(submission);
  return {
    event_id: submission.eventId,
    ...hopView(hops.consume, states.state),
    uncertainty: explainUncertainty(submission),
    waiting: explainWait(state, submission),
    result: submission.end?.result,
    created_at: submission.createdAt,
    updated_at: submission.updatedAt,
    payload: submission.payload,
    project_delivery: hopView(hops["project-consume"], states.project_delivery),
    execution_claim: isClaimed(submission)
      ? { at: claim?.at, pid: claim?.process.pid, folder: claim?.folder, lease_id: claim?.lease?.id }
      : undefined,
    project_result: submission.outcome?.result,
    computer_return: hopView(hops["computer-complete"], states.computer_return),
    reconciliation: reconciliation && {
      decision: reconciliation.decision,
      reason: reconciliation.reason,
      at: reconciliation.at,
    },
    verification: verification && { passed: verification.passed, at: verification.at, result: verification.result },
  };
}

function statesOf({
  hops,
  end,
  outcome,
  doubt,
  payload,
}: Submission): Record<"state" | "project_delivery" | "computer_return", string | null> {
  const hasProject = payload.project_agent !== undefined;
  const isUnknown = doubt !== undefined && (doubt === "imported" || doubt === "ledger_repaired" || !hasProject);
  const isForwarded = hasProject && (hops.consume?.state === "accepted" || outcome !== undefined);
  const project = outcome?.status ?? (doubt ? "delivery_unknown" : (hops["project-consume"]?.state ?? "queued"));
  return {
    state: end?.status ?? (isUnknown ? "delivery_unknown" : outcome ? "accepted" : (hops.consume?.state ?? "queued")),
    project_delivery: isForwarded ? project : null,
    computer_return: hops["computer-complete"]?.state ?? (hasProject && outcome && !end ? "queued" : null),
  };
}

export function readinessOf({ readiness }: DispatchState, now: number) {
  if (!readiness) return null;
  const isOverdue = now >= Date.parse(readiness.deadline);
  return hopView(
    readiness,
    readiness.state === "accepted" ? "ready" : isOverdue ? "delivery_unknown" : readiness.state,
  );
}

/** Newest first, as of the last read. */
export function* submittedIds({ ledger }: DispatchStore): Generator<string> {
  for (const { event } of ledger.find(dispatchKey.submissions)) if ("payload" in event) yield event.eventId;
}
