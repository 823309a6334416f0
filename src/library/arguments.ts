import { InvalidArgumentError } from "../errors/base.js";

/** Callers in plain JavaScript get a clear error, not a wait that never ends or ends at once. */
export function checkNumber(name: string, value: number, least = 0): number {
  if (typeof value === "number" && value >= least) return value;
  throw new InvalidArgumentError(`${name} must be a number of ${least} or more, but is ${String(value)}.`);
}

/** An operation takes whole numbers, and this API also takes fractions and `Infinity`. */
export function wholeNumberOf(value: number | undefined): number | undefined {
  return typeof value === "number" ? Math.min(Math.floor(value), Number.MAX_SAFE_INTEGER) : value;
}

export function checkChoice<Choice extends string>(name: string, value: Choice, choices: readonly Choice[]): Choice {
  if (choices.includes(value)) return value;
  throw new InvalidArgumentError(`${name} must be one of ${choices.join(", ")}, but is ${String(value)}.`);
}

/** Warns about unknown options. herdctl accepts undocumented ones, which must not be ignored silently. */
export function warnOfUnknown(
  logger: { warn(message: string): void },
  call: string,
  options: object,
  known: string[],
): void {
  const unknown = Object.entries(options).filter(([key, value]) => value != null && !known.includes(key));
  if (unknown.length > 0) logger.warn(`${call} does not act on ${unknown.map(([key]) => key).join(", ")}`);
}
