import { parseInstant } from "../audit/wording.js";
import { InvalidArgumentError } from "../errors/base.js";
import { checkChoice } from "../library/arguments.js";

export type Query = Partial<Record<string, string>>;

const MOST_ROWS = 2000;

export function instantOf(name: string, given: string): number {
  const ms = parseInstant(given);
  if (ms === undefined) throw new InvalidArgumentError(`${name} must be a time such as 2027-01-05T03:15:00Z.`);
  return ms;
}

export function countOf(given: string | undefined, otherwise: number, most = MOST_ROWS): number {
  if (given === undefined) return otherwise;
  if (/^[1-9]\d*$/.test(given)) return Math.min(Number(given), most);
  throw new InvalidArgumentError(`"${given}" is not a whole number of 1 or more.`);
}

export function choiceOf<Choice extends string>(name: string, given: string | undefined, choices: readonly Choice[]) {
  return given === undefined ? undefined : checkChoice(name, given as Choice, choices);
}
