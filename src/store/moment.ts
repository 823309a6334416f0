import type { Link } from "./chain.js";
import type { Stretch } from "./checkpoints.js";

/** A point in a ledger's past: just after a commit, or at a reading of the wall clock. */
export type Moment = { seq: number } | { timeMs: number };

/**
 * Commits made by a moment, oldest first, from the last stretch that has any. So the last one given is the last commit
 * as of that moment: if the clock stepped back and read that time twice, the later reading counts.
 */
export function* linksUpTo<Event>(
  moment: Moment,
  stretches: Stretch[],
  read: (stretch: Stretch) => Iterable<Link<Event>>,
): Generator<Link<Event>> {
  const isMade = ({ seq, at }: Link<Event>["commit"]) =>
    "seq" in moment ? seq <= moment.seq : Date.parse(at) <= moment.timeMs;
  for (const stretch of stretches.toReversed()) {
    if ("seq" in moment ? stretch.from.seq >= moment.seq : stretch.earliestMs > moment.timeMs) continue;
    let hasAny = false;
    for (const link of read(stretch)) {
      if (isMade(link.commit)) {
        hasAny = true;
        yield link;
      } else if ("seq" in moment || !stretch.stepsBack) break;
    }
    if (hasAny) return;
  }
}
