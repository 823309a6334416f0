import * as z from "zod/mini";
import { InvalidArgumentError } from "../errors/base.js";

// The zod types that inputs are made of. Each has a description, for JSON Schema, and says what it expects.

const LONGEST_QUOTE = 60;

export const optional = z.optional;

export const text = (description: string) => z.string("text").check(z.describe(description));

export const flag = (description: string) => z.boolean("true or false").check(z.describe(description));

export const textOrFlag = (description: string) =>
  z.union([z.string(), z.boolean()], "text, true or false").check(z.describe(description));

export const texts = (description: string) => z.array(z.string("text"), "a list").check(z.describe(description));

/** The fields of each item are left for the operation to check. */
export const objects = <Item extends object>(description: string) =>
  z
    .array(z.looseObject({}, "an object"), "a list of objects")
    .check(z.describe(description)) as unknown as z.ZodMiniType<Item[]>;

export function choice<const Choice extends string>(choices: readonly Choice[], description: string) {
  return z.enum(choices, `one of ${choices.join(", ")}`).check(z.describe(description));
}

export function wholeNumber(least: number, description: string, most?: number) {
  const expected = `a whole number ${most === undefined ? `of ${least} or more` : `from ${least} to ${most}`}`;
  return z
    .int(expected)
    .check(z.gte(least, expected), z.lte(most ?? Number.MAX_SAFE_INTEGER, expected), z.describe(description));
}

export const agentName = (description = "The agent") =>
  text(`${description}: a qualified name, or a local name that only one agent has`);

export const jobId = () => text("The job's id, such as job-2027-01-04-k3x9ab");

export const object = (shape: z.core.$ZodShape) => z.strictObject(shape, "an object");

/** Throws for the first fault in the input. */
export function check(schema: z.ZodMiniType, input: unknown): void {
  const [issue] = schema.safeParse(input, { reportInput: true }).error?.issues ?? [];
  if (!issue) return;
  if (issue.code === "unrecognized_keys") throw new InvalidArgumentError(`Unknown input: ${issue.keys.join(", ")}.`);
  const name = issue.path.join(".") || "The input";
  throw new InvalidArgumentError(`${name} must be ${issue.message}, but is ${describe(issue.input)}.`);
}

function describe(value: unknown): string {
  if (value === undefined) return "missing";
  if (typeof value === "object" && value !== null) return Array.isArray(value) ? "a list" : "an object";
  if (typeof value !== "string") return String(value);
  return JSON.stringify(value.length > LONGEST_QUOTE ? `${value.slice(0, LONGEST_QUOTE)}…` : value);
}
