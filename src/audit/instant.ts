import { InvalidArgumentError } from "../errors/base.js";
import { parseInstant } from "./wording.js";

/** Parses a time. `name` identifies the input in the error message. */
export function instantOf(name: string, given: string): number {
  const ms = parseInstant(given);
  if (ms === undefined) throw new InvalidArgumentError(`${name} must be a time such as 2027-01-05T03:15:00Z.`);
  return ms;
}
