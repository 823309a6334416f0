import * as z from "zod/mini";
import { DURATION_EXPECTED, parseDuration } from "./duration.js";

/** Converts a value to the type that its key expects, since `${VAR}` always gives text. */
const coerced = <Schema extends z.ZodMiniType>(read: (value: unknown) => unknown, schema: Schema) =>
  z.pipe(z.transform(read), schema);

const asText = (value: unknown) => (typeof value === "number" || typeof value === "boolean" ? String(value) : value);
const asNumber = (value: unknown) => (typeof value === "string" && /^\d+(\.\d+)?$/.test(value.trim()) ? +value : value);
const asBoolean = (value: unknown) => {
  if (typeof value !== "string") return value;
  return /^(?:true|yes|on)$/i.test(value) ? true : /^(?:false|no|off)$/i.test(value) ? false : value;
};

export const text = coerced(asText, z.string("expected text"));
export const flag = coerced(asBoolean, z.boolean("expected true or false"));

const COUNT_EXPECTED = "expected a whole number of 1 or more";
export const count = coerced(asNumber, z.int(COUNT_EXPECTED).check(z.gte(1, COUNT_EXPECTED)));

export function wholeNumber(least: number, most: number) {
  const expected = least === most ? `expected ${least}` : `expected a whole number from ${least} to ${most}`;
  return coerced(asNumber, z.int(expected).check(z.gte(least, expected), z.lte(most, expected)));
}

const DOLLARS_EXPECTED = "expected an amount of US dollars above zero, such as 5 or 0.50";
export const dollars = coerced(
  (value) => asNumber(typeof value === "string" ? value.replace(/^\$/, "") : value),
  z.number(DOLLARS_EXPECTED).check(z.gt(0, DOLLARS_EXPECTED)),
);

export const textWhere = (isValid: (value: string) => boolean, expected: string) =>
  coerced(asText, z.string(expected).check(z.refine(isValid, expected)));

export const nonEmptyText = textWhere((value) => value.trim() !== "", "expected text that is not empty");
export const duration = textWhere((value) => parseDuration(value) !== undefined, DURATION_EXPECTED);

/** A number of milliseconds, as in herdctl, or a duration. */
export const milliseconds = coerced(
  (value) => (typeof asNumber(value) === "string" ? (parseDuration(String(value)) ?? value) : asNumber(value)),
  z.int(`${DURATION_EXPECTED}, or milliseconds`).check(z.gte(1, DURATION_EXPECTED)),
);

export const httpUrl = textWhere(
  (value) => /^https?:\/\//i.test(value) && URL.canParse(value),
  "expected a URL that starts with https:// or http://",
);

export const variableName = textWhere(
  (value) => /^[A-Z_][A-Z0-9_]*$/i.test(value) && !/^(?:gh[pousr]|github_pat)_[A-Za-z0-9_]{30,}$/.test(value),
  "expected the name of an environment variable, and not its value",
);

export const argv = z.array(text, 'expected a program and its arguments, such as [git, status] or [sh, -c, "a | b"]');

/** `off` undoes what would be inherited. */
export const unlessOff = <Schema extends z.ZodMiniType>(schema: Schema) =>
  z.union([schema, coerced(asBoolean, z.literal(false, "expected a block of keys and values, or off"))]);

export const NAME_EXPECTED = "expected a name of letters, digits, - and _ that starts with a letter or digit";
export const isName = (value: string) => /^[a-zA-Z0-9][a-zA-Z0-9_-]{0,199}$/.test(value);
export const name = textWhere(isName, NAME_EXPECTED);

export const oneOf = <const Values extends readonly string[]>(values: Values) =>
  z.enum(values, `expected one of ${values.join(", ")}`);

export const listOf = <Item extends z.ZodMiniType>(item: Item, expected = "expected a list, such as [a, b]") =>
  z.array(item, expected);

const BLOCK_EXPECTED = "expected a block of keys and values";

export const mapOf = <Value extends z.ZodMiniType>(value: Value) => z.record(z.string(), value, BLOCK_EXPECTED);

/** A block whose content herdbook does not act on, and so does not check. */
export const anyBlock = mapOf(z.unknown());

type Shape = Record<string, z.ZodMiniType>;

/** A block with known keys. For an unknown key, the issue's message lists the known ones. */
export function block<Keys extends Shape>(shape: Keys) {
  return z.strictObject(shape, {
    error: (issue) => (issue.code === "unrecognized_keys" ? Object.keys(shape).join(" ") : BLOCK_EXPECTED),
  });
}

export function optionals<Keys extends Shape>(shape: Keys): { [Key in keyof Keys]: z.ZodMiniOptional<Keys[Key]> } {
  return Object.fromEntries(Object.entries(shape).map(([key, schema]) => [key, z.optional(schema)])) as never;
}
