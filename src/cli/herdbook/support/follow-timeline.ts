import type { TimelineQuery } from "../../../audit/history/query.js";
import { Timeline } from "../../../audit/history/timeline.js";
import type { Entry, Ledgers } from "../../../audit/ledgers.js";
import { pause } from "../../../common/clock.js";
import { findDispatchState } from "../../../dispatch/settings/find-state.js";
import { DispatchStore } from "../../../dispatch/store.js";
import { world } from "../../shared/world.js";

const POLL_MS = 1000;

/** Follows a timeline. While its dispatch ledger is empty, switches to any other that a registry later names. */
export async function* followAnyDispatch(
  ledgers: Ledgers,
  query: TimelineQuery,
  timeline: Timeline,
): AsyncGenerator<Iterable<Entry>> {
  const { host, stateDir, caller } = ledgers.dispatch;
  const stop = new AbortController();
  let found = stateDir;
  const poll = async () => {
    while (!stop.signal.aborted && timeline.seqs.dispatch === 0) {
      await pause(host.clock, POLL_MS);
      // If the registry is half written or a folder cannot be read, try again at the next poll.
      found = await findDispatchState(host.disk, world.env).catch(() => stateDir);
      if (found !== stateDir) stop.abort();
    }
  };
  void poll();
  try {
    yield* timeline.follow(stop.signal);
  } finally {
    stop.abort();
  }
  const moved = { ...ledgers, dispatch: new DispatchStore(host, found, caller) };
  const next = new Timeline(moved, query);
  next.resumeAfter({ ...timeline.seqs, dispatch: 0 });
  yield* followAnyDispatch(moved, query, next);
}
