import { nextSlot } from "../commands/cron.js";
import { toError } from "../errors/base.js";

export const ZONE_EXPECTED = "expected an IANA time zone, such as Europe/Berlin or UTC";
const CRON_EXPECTED = 'expected five cron fields (minute hour day month weekday), such as "0 9 * * MON-FRI", or @daily';
const CRON_FORM = /^(?:@(?:yearly|annually|monthly|weekly|daily|midnight|hourly)|\S+(?: \S+){4})$/i;

const knownZones = new Set(["UTC"]);
const validPatterns = new Set<string>();

export function isTimeZone(timeZone: string): boolean {
  try {
    if (!knownZones.has(timeZone)) new Intl.DateTimeFormat("en", { timeZone });
    knownZones.add(timeZone);
    return true;
  } catch {
    return false;
  }
}

let host: { tz: string | undefined; zone: string } | undefined;

/** The machine's zone. As in the C library, a `TZ` that names no zone means UTC. */
export function hostTimeZone(): string {
  const tz = process.env.TZ;
  if (!host || host.tz !== tz) {
    const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();
    host = { tz, zone: timeZone && isTimeZone(timeZone) ? timeZone : "UTC" };
  }
  return host.zone;
}

export function normalizeCron(pattern: string): string {
  return pattern.trim().replace(/\s+/g, " ");
}

/** What is wrong with a normalized cron pattern, if anything. It is not quoted, since it may come from a variable. */
export function cronFault(pattern: string): string | undefined {
  if (!CRON_FORM.test(pattern) || pattern.includes(":")) {
    return `${CRON_EXPECTED}, but found ${pattern ? pattern.split(" ").length : "none"}`;
  }
  const [minute, hour, ...date] = pattern.split(" ");
  if (!hour) return faultOf(pattern);
  // The parts are checked separately, since a large fleet has far fewer distinct parts than patterns.
  return faultOf(`${minute} * * * *`) ?? faultOf(`0 ${hour} * * *`) ?? faultOf(`0 0 ${date.join(" ")}`);
}

function faultOf(pattern: string): string | undefined {
  if (validPatterns.has(pattern)) return undefined;
  try {
    if (nextSlot(pattern, "UTC", 0) === undefined) return "names a date that never comes";
  } catch (error) {
    return `${CRON_EXPECTED}. ${toError(error).message.replace(/^CronPattern: /, "")}`;
  }
  validPatterns.add(pattern);
  return undefined;
}
