import { type Json, parseObject } from "./json-lines.js";

/** Only a number with an exponent or more than 15 digits can lose any. */
const MAY_LOSE_DIGITS = /\d(?:[\d.]{15}|[eE])/;
const ESCAPE_QUOTE_OR_NUMBER = /\\.|"|-?\d[\d.eE+-]*/g;

/**
 * Reads a JSON object that a user's program wrote. A number that JavaScript would round, such as a 19-digit id,
 * becomes a string of the same characters, which survives the ledger and every later reader.
 */
export function parseExactObject(text: string): Json | undefined {
  const parsed = parseObject(text);
  if (!parsed || !MAY_LOSE_DIGITS.test(text)) return parsed;
  // A reviver could do this, but Node 20 does not give it a number's source text.
  let isInString = false;
  const quoted = text.replace(ESCAPE_QUOTE_OR_NUMBER, (token) => {
    if (token === '"') isInString = !isInString;
    return isInString || token === '"' || isExact(token) ? token : `"${token}"`;
  });
  return quoted === text ? parsed : parseObject(quoted);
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
