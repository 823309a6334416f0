import { Cron } from "croner";

/** `slot` is the next one for every instant from `after` up to it. */
export interface Answer {
  after: number;
  slot: number;
}

/** The scheduler asks the same question on every check, and its answer holds until the slot comes. */
export const lastAnswers = new Map<string, Answer>();
const MOST_ANSWERS = 20_000;

/** The first slot of a five-field pattern after an instant, if there is one. Throws on a bad pattern or zone. */
export function nextSlot(pattern: string, timezone: string, after: number): number | undefined {
  const key = `${timezone} ${pattern}`;
  const last = lastAnswers.get(key);
  if (last && last.after <= after && after < last.slot) return last.slot;
  const slot = cronOf(pattern, timezone).nextRun(new Date(after))?.getTime();
  if (slot === undefined) return undefined;
  if (slot <= after) throw new RangeError(`The cron pattern "${pattern}" gave a next time that is not after ${after}`);
  if (lastAnswers.size >= MOST_ANSWERS) lastAnswers.clear();
  lastAnswers.set(key, { after, slot });
  return slot;
}

/** Not cached, since keeping thousands costs more in garbage collection than creating each one again. */
function cronOf(pattern: string, timezone: string): Cron {
  // An offset needs no Intl, whose first use takes as long as Node does to start.
  const zone = timezone === "UTC" ? { utcOffset: 0 } : { timezone };
  // Vixie cron's rules: `5/10` is a step, and `30 2,14 * * *` runs once for each time whatever daylight saving does.
  return new Cron(pattern, { ...zone, mode: "5-part", sloppyRanges: true, fixedTimeRule: "no-wildcard" });
}
