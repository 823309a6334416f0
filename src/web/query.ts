import { InvalidArgumentError } from "../errors/base.js";

export type Query = Partial<Record<string, string>>;

const MOST_ROWS = 2000;

export function countOf(given: string | undefined, otherwise: number, most = MOST_ROWS): number {
  if (given === undefined) return otherwise;
  if (/^[1-9]\d*$/.test(given)) return Math.min(Number(given), most);
  throw new InvalidArgumentError(`"${given}" is not a whole number of 1 or more.`);
}
