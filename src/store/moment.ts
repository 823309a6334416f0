import type { Link } from "./chain.js";
import type { Stretch } from "./checkpoints.js";

/** A point in a ledger's past: just after a commit, or at a reading of the wall clock. */
export type Moment = { seq: number } | { timeMs: number };

/** The last commit as of a moment. If the clock stepped back and read that time twice, the later reading counts. */
export function lastLinkAt<Event>(
  moment: Moment,
  stretches: Stretch[],
  read: (stretch: Stretch) => Iterable<Link<Event>>,
): Link<Event> | undefined {
  for (const stretch of stretches.toReversed()) {
    if ("seq" in moment ? stretch.from.seq >= moment.seq : stretch.earliestMs > moment.timeMs) continue;
    let last: Link<Event> | undefined;
    for (const link of read(stretch)) {
      if ("seq" in moment && link.commit.seq > moment.seq) break;
      if ("seq" in moment || Date.parse(link.commit.at) <= moment.timeMs) last = link;
    }
    if (last) return last;
  }
  return undefined;
}
