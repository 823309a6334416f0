import { InvalidArgumentError } from "commander";

export const wholeNumber = (least: number, most?: number) => (value: string) => {
  if (/^\d{1,15}$/.test(value) && Number(value) >= least && Number(value) <= (most ?? Number(value)))
    return Number(value);
  throw new InvalidArgumentError(
    `Expected a whole number ${most ? `from ${least} to ${most}` : `of ${least} or more`}.`,
  );
};

export const repeatable = (value: string, earlier: string[] = []) => [...earlier, value];
