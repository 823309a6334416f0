import type { Link } from "./chain.js";
import type { Stretch } from "./checkpoints.js";

/** A point in a ledger's past: just after a commit, or at a reading of the wall clock. */
export type Moment = { seq: number } | { timeMs: number };

/**
 * The commits made up to a moment, oldest first, from the last stretch that has any. The final one is the last commit
 * as of that moment. If the clock stepped back and showed that time twice, the later occasion counts.
 */
export function* linksUpTo<Event>(
  moment: Moment,
  stretches: Stretch[],
  read: (stretch: Stretch) => Iterable<Link<Event>>,
): Generator<Link<Event>> {
  const isAtOrBefore = ({ seq, at }: Link<Event>["commit"]) =>
    "seq" in moment ? seq <= moment.seq : Date.parse(at) <= moment.timeMs;
  for (const stretch of stretches.toReversed()) {
    if ("seq" in moment ? stretch.from.seq >= moment.seq : stretch.earliestMs > moment.timeMs) continue;
    let hasAny = false;
    for (const link of read(stretch)) {
      if (isAtOrBefore(link.commit)) {
        hasAny = true;
        yield link;
      } else if ("seq" in moment || !stretch.stepsBack) break;
    }
    if (hasAny) return;
  }
}
