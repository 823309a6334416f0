import type * as z from "zod/mini";
import type { KeyPath } from "./data.js";
import { type Data, isData, valueAt } from "./data.js";
import { fillVariables } from "./environment.js";
import type { Reporter } from "./findings.js";
import type { Environment } from "./home.js";
import { showInvisible } from "./invisible.js";
import { unknownKey } from "./unknown-key.js";

/** A file with more unknown keys is probably not a config, so the rest are not reported. */
const MOST_UNKNOWN_KEYS = 100;

/** Fills in variables and checks the result. Returns undefined if it reported an error. */
export function validate<Value>(
  schema: z.ZodMiniType<Value>,
  written: Data,
  env: Environment,
  report: Reporter,
  literal?: Data,
): Value | undefined {
  const unfilled: string[] = [];
  const error: Reporter["error"] = (path, message) => {
    unfilled.push(path.join("."));
    report.error(path, message);
  };
  const filled = fillVariables(written, env, { error }, literal);
  const result = schema.safeParse(filled);
  if (result.success) return unfilled.length > 0 ? undefined : result.data;

  const reportIssue = (issue: z.core.$ZodIssue, parent: KeyPath): void => {
    const path = [...parent, ...(issue.path as KeyPath)];
    const branch =
      issue.code === "invalid_union" &&
      issue.errors.find(([first]) => first?.code !== "invalid_type" || first.path.length > 0);
    if (branch) {
      for (const inner of branch) reportIssue(inner, path);
    } else if (issue.code === "unrecognized_keys") {
      for (const key of issue.keys.slice(0, MOST_UNKNOWN_KEYS))
        report.error([...path, key], unknownKey(key, issue.message.split(" ")));
    } else if (!unfilled.includes(path.join("."))) {
      // The value as written, so that a message never shows what a variable holds.
      report.error(path, `${issue.message}, but ${describe(valueAt(written, path), path)}`);
    }
  };
  for (const issue of result.error.issues) reportIssue(issue, []);
  return undefined;
}

function describe(value: unknown, path: KeyPath): string {
  if (value === undefined) return "it is missing";
  if (value === null) return "found nothing";
  if (Array.isArray(value)) return "found a list";
  if (isData(value)) return "found a block of keys";
  if (path.some((key) => /^(?:env|headers|url)$|_env$/.test(String(key)))) return `found a ${typeof value}`;
  const text = String(value);
  return `found ${showInvisible(JSON.stringify(text.length > 60 ? `${text.slice(0, 60)}…` : text))}`;
}
