import { InvalidArgumentError } from "commander";

export const wholeNumber = (least: number, most?: number) => (value: string) => {
  if (/^\d{1,15}$/.test(value) && Number(value) >= least && Number(value) <= (most ?? Number(value)))
    return Number(value);
  throw new InvalidArgumentError(
    `Expected a whole number ${most ? `from ${least} to ${most}` : `of ${least} or more`}.`,
  );
};

export const repeatable = (value: string, earlier: string[] = []) => [...earlier, value];

export const AT_OPTION = [
  "--at <time or seq>",
  "as it stood then: 2h (ago), 03:15, a date and time, or a commit's number",
] as const;

/** For a filter, where taking the last of two values would silently hide events. */
export function onlyOnce(value: string, earlier: string | undefined): string {
  if (earlier === undefined) return value;
  throw new InvalidArgumentError("It can be given only once.");
}
