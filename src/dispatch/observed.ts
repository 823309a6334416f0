import { doubtCallbacks, endHandler, isRunning } from "../commands/handlers.js";
import { doubtHops } from "../commands/hops.js";
import { isoTime } from "../events/commit.js";
import type { DispatchEvent } from "../events/dispatch.js";
import type { DispatchState } from "../projections/dispatch.js";
import { evolveSubmission, type Submission } from "../projections/submission.js";
import { observedEnd } from "./handlers/runs.js";
import type { DispatchStore } from "./store.js";

/** The event as a reader should show it: as of `state`, plus what has happened since and is not yet recorded. */
export function observedSubmission(
  dispatch: DispatchStore,
  state: DispatchState,
  eventId: string,
): Submission | undefined {
  const now = dispatch.host.clock.now();
  return unrecordedEvents(dispatch, state, eventId, now).reduce(
    (submission, event) => evolveSubmission(submission, event, isoTime(now)),
    dispatch.find(state, eventId),
  );
}

/** What has happened to an event that nobody has yet recorded: a deadline has passed, or a process has ended. */
export function unrecordedEvents(
  dispatch: DispatchStore,
  state: DispatchState,
  eventId: string,
  now: number,
): DispatchEvent[] {
  const submission = state.unfinished.get(eventId);
  if (!submission) return [];
  const alone = { roles: {}, unfinished: new Map([[eventId, submission]]) };
  const end = isRunning(submission) ? observedEnd(dispatch, submission) : undefined;
  return [
    ...doubtHops(alone, () => undefined, now),
    ...doubtCallbacks(alone, (callback) => dispatch.host.processes.liveness(callback) === "dead"),
    ...(end ? endHandler(alone, eventId, end.outcome) : []),
  ];
}
