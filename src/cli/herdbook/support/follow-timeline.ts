import type { TimelineQuery } from "../../../audit/history/query.js";
import { Timeline } from "../../../audit/history/timeline.js";
import type { Entry, Ledgers } from "../../../audit/ledgers.js";
import { pause } from "../../../common/clock.js";
import { findDispatchState } from "../../../dispatch/settings/find-state.js";
import { DispatchStore } from "../../../dispatch/store.js";
import { world } from "../../shared/world.js";

const LOOK_MS = 1000;

/** Follows a timeline, and moves to the dispatch ledger that a registry names later, if the one found first is empty. */
export async function* followAnyDispatch(
  ledgers: Ledgers,
  query: TimelineQuery,
  timeline: Timeline,
): AsyncGenerator<Iterable<Entry>> {
  const { host, stateDir, caller } = ledgers.dispatch;
  const over = new AbortController();
  let found = stateDir;
  const look = async () => {
    while (!over.signal.aborted && timeline.seqs.dispatch === 0) {
      await pause(host.clock, LOOK_MS);
      // A registry that is half written, or a folder that cannot be read, is looked at again.
      found = await findDispatchState(host.disk, world.env).catch(() => stateDir);
      if (found !== stateDir) over.abort();
    }
  };
  void look();
  try {
    yield* timeline.follow(over.signal);
  } finally {
    over.abort();
  }
  const moved = { ...ledgers, dispatch: new DispatchStore(host, found, caller) };
  const next = new Timeline(moved, query);
  next.resumeAfter({ ...timeline.seqs, dispatch: 0 });
  yield* followAnyDispatch(moved, query, next);
}
