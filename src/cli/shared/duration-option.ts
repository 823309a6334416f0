import { DURATION_EXPECTED, parseDuration } from "../../config/duration.js";
import { InvalidArgumentError } from "../../errors/base.js";

export function durationOf(flag: string, given: string): number {
  const ms = parseDuration(given);
  if (ms === undefined) throw new InvalidArgumentError(`${flag}: ${DURATION_EXPECTED}, but found "${given}".`);
  return ms;
}
