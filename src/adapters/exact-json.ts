import { asObject, type Json, parseObject } from "./json-lines.js";

/** Only a number with an exponent or more than 15 digits can lose any. */
const MAY_LOSE_DIGITS = /\d(?:[\d.]{15}|[eE])/;

/**
 * Reads a JSON object that a user's program wrote. A number that JavaScript would round, such as a 19-digit id,
 * becomes a string of the same characters, which survives the ledger and every later reader.
 */
export function parseExactObject(text: string): Json | undefined {
  if (!MAY_LOSE_DIGITS.test(text)) return parseObject(text);
  try {
    return asObject(JSON.parse(text, keepDigits));
  } catch {
    return undefined;
  }
}

function keepDigits(_key: string, value: unknown, { source }: { source?: string } = {}): unknown {
  return typeof value === "number" && source && !isExact(source) ? source : value;
}

function isExact(written: string): boolean {
  const value = Number(written);
  if (/^-?\d+$/.test(written)) return Number.isSafeInteger(value);
  return Number.isFinite(value) && significantDigits(written) === significantDigits(String(value));
}

function significantDigits(number: string): string {
  const digits = number.replace(/[eE].*|[-.]/g, "");
  return /[1-9](?:\d*[1-9])?/.exec(digits)?.[0] ?? "";
}
