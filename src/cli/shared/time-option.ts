import { parseDuration } from "../../config/duration.js";
import { InvalidArgumentError } from "../../errors/base.js";
import { localTime } from "./format.js";
import { world } from "./world.js";

const DATE_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(:\d\d(\.\d+)?)? ?(Z|[+-]\d\d:?\d\d)?)?$/i;
const TIME_OF_DAY = /^\d\d?:\d\d(?::\d\d)?$/;
const DAY_MS = 86_400_000;

/** With `through`, a time given to the second, as `history` prints it, means the end of that second. */
export function timeOf(flag: string, given: string, { through = false } = {}): number {
  const now = world.host.clock.now();
  const text = given.trim();
  const agoMs = parseDuration(text.replace(/ ago$/, ""));
  if (agoMs !== undefined) return now - agoMs;
  if (text === "now") return now;
  const onDayOf = (dayMs: number) =>
    instantOf(`${localTime(new Date(dayMs).toISOString()).slice(0, 10)} ${text.replace(/^\d:/, "0$&")}`);
  const candidates = TIME_OF_DAY.test(text)
    ? [onDayOf(now), onDayOf(now - DAY_MS)].filter((ms) => ms <= now)
    : [instantOf(text)];
  const [ms = Number.NaN] = candidates;
  if (!Number.isNaN(ms)) return through && /:\d\d:\d\d(?![.\d])/.test(text) ? ms + 999 : ms;
  throw new InvalidArgumentError(
    `${flag}: expected a time such as 2h (ago), 03:15, 2027-01-05, "2027-01-05 03:15:07" or 2027-01-05T03:15Z, but found "${given}".`,
  );
}

function instantOf(text: string): number {
  const [, date, time = "00:00", seconds = "", , zone = ""] = DATE_TIME.exec(text) ?? [];
  // `Date` would take February 30 for a day in March.
  const isRealDay = date && !Number.isNaN(Date.parse(date)) && new Date(date).toISOString().startsWith(date);
  return isRealDay ? Date.parse(`${date}T${time}${seconds}${zone.toUpperCase()}`) : Number.NaN;
}
