import { type OriginalPaths, originalEvents } from "../adapters/original-dispatch.js";
import { reimportTask } from "../commands/submission.js";
import { listSome } from "../errors/list-some.js";
import type { Dispatch } from "./dispatch.js";

// A commit is read whole to find one event in it, and a payload may have 200 KB.
const EVENTS_PER_COMMIT = 20;

/** Imports the original herdr-dispatch's events. Each commit skips known ones, so this can be resumed, raced or repeated. */
export async function importOriginal(
  dispatch: Dispatch,
  paths: OriginalPaths,
  stamp: string,
  tell: (message: string) => void,
): Promise<void> {
  const known = dispatch.ledger.read();
  const all = originalEvents(dispatch.host.disk, paths);
  const events = all.filter(({ eventId }) => !dispatch.find(known, eventId));
  for (let done = 0; done < events.length; done += EVENTS_PER_COMMIT) {
    const batch = events.slice(done, done + EVENTS_PER_COMMIT);
    await dispatch.commit((state) => batch.filter(({ eventId }) => !dispatch.find(state, eventId)));
  }
  // A handler that the original herdr-dispatch was running at the switch writes its result later.
  const unfinishedHere = dispatch.ledger.read().unfinished;
  for (const event of all.filter(({ eventId }) => unfinishedHere.has(eventId)))
    await dispatch.commitIfAny((state) => reimportTask(state, event));
  await dispatch.commit((state) =>
    state.importedStamp === stamp ? [] : [{ type: "import.completed", stamp, events: events.length }],
  );
  if (events.length === 0) return;
  const unfinished = events.filter(({ isFinished }) => !isFinished).map(({ eventId }) => eventId);
  tell(
    `Took in the original's events (${events.length}), and left its files as they are. Uncertain until reconciled: ${listSome(unfinished)}.`,
  );
}
