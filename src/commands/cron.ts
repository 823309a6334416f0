import { Cron } from "croner";

interface Calculator {
  cron: Cron;
  /** The scheduler asks the same question on every check, and its answer holds until the slot comes. */
  last?: { after: number; slot: number };
}

const calculators = new Map<string, Calculator>();
const MOST_CALCULATORS = 20_000;

/** The first slot of a five-field pattern after an instant, if there is one. Throws on a bad pattern or zone. */
export function nextSlot(pattern: string, timezone: string, after: number): number | undefined {
  const calculator = calculatorFor(pattern, timezone);
  const { cron, last } = calculator;
  if (last && last.after <= after && after < last.slot) return last.slot;
  const slot = cron.nextRun(new Date(after))?.getTime();
  if (slot === undefined) return undefined;
  if (slot <= after) throw new RangeError(`The cron pattern "${pattern}" gave a next time that is not after ${after}`);
  calculator.last = { after, slot };
  return slot;
}

function calculatorFor(pattern: string, timezone: string): Calculator {
  const key = `${timezone} ${pattern}`;
  let calculator = calculators.get(key);
  if (!calculator) {
    // An offset needs no Intl, whose first use takes as long as Node does to start.
    const zone = timezone === "UTC" ? { utcOffset: 0 } : { timezone };
    // Vixie cron's rules: `5/10` is a step, and `30 2,14 * * *` runs once for each time whatever daylight saving does.
    const cron = new Cron(pattern, { ...zone, mode: "5-part", sloppyRanges: true, fixedTimeRule: "no-wildcard" });
    if (calculators.size >= MOST_CALCULATORS) calculators.clear();
    calculator = { cron };
    calculators.set(key, calculator);
  }
  return calculator;
}
