import { Cron } from "croner";

const calculators = new Map<string, Cron>();
const MOST_CALCULATORS = 20_000;

/** The first slot of a five-field pattern after an instant, if there is one. Throws on a bad pattern or zone. */
export function nextSlot(pattern: string, timezone: string, after: number): number | undefined {
  const slot = calculator(pattern, timezone).nextRun(new Date(after))?.getTime();
  if (slot !== undefined && slot <= after) {
    throw new RangeError(`The cron pattern "${pattern}" gave a next time that is not after ${after}`);
  }
  return slot;
}

function calculator(pattern: string, timezone: string): Cron {
  const key = `${timezone} ${pattern}`;
  let cron = calculators.get(key);
  if (!cron) {
    // Vixie cron's rules: `5/10` is a step, and `30 2,14 * * *` runs once for each time whatever daylight saving does.
    cron = new Cron(pattern, { timezone, mode: "5-part", sloppyRanges: true, fixedTimeRule: "no-wildcard" });
    if (calculators.size >= MOST_CALCULATORS) calculators.clear();
    calculators.set(key, cron);
  }
  return cron;
}
