import { dirname, join, resolve } from "node:path";
import { invalidConfig } from "../errors/config.js";
import { type Data, isData, valueAt } from "./data.js";
import { dotenvFaults } from "./dotenv-faults.js";
import type { Reporter } from "./findings.js";
import { type Environment, homeOf } from "./home.js";
import type { FileContent } from "./text-file.js";

const VARIABLE = /(\$?)\$\{([A-Za-z_][A-Za-z0-9_]*)(?::-([^}]*))?\}/g;

/** These keys' values are shown in messages and events, so a secret must never be filled into one. */
const NAMES_VARIABLE = new Set(["token_env", "bot_token_env", "secret_env", "password_env"]);

export function dotenvPathOf(configPath: string): string {
  return join(dirname(configPath), ".env");
}

/** The values of the `.env` beside the root config. The process's own environment is left as it is. */
export async function readDotenv(file: string, content: FileContent): Promise<Environment> {
  if ("text" in content) {
    const { parse } = await import("dotenv");
    const problems = dotenvFaults(content.text, parse).map((problem) => ({ file, path: "", ...problem }));
    if (problems.length > 0) throw invalidConfig(problems, file);
    return parse(content.text);
  }
  // A folder of that name is usually a Python environment.
  if (content.isAbsent) return {};
  throw invalidConfig([{ file, path: "", message: content.fault }], file);
}

/** Fills in `${VAR}` and `${VAR:-default}` in every text value. An empty variable counts as set. Values from `literal` stay. */
export function fillVariables(data: Data, env: Environment, report: Pick<Reporter, "error">, literal?: Data): Data {
  const path: (string | number)[] = [];

  const fillText = (text: string) =>
    text.replace(VARIABLE, (whole, dollar: string, name: string, fallback?: string) => {
      if (NAMES_VARIABLE.has(String(path.at(-1)))) {
        report.error([...path], `expected the variable's name, and not its value. Write ${name}, without \${ }`);
        return whole;
      }
      // Only in `command`, where a shell's own `${name}` is common. In a prompt, `$${PRICE}` is an amount of money.
      const isCommand = path.at(-1) === "command" || path.at(-2) === "command";
      if (dollar && isCommand) return whole.slice(1);
      const value = Object.hasOwn(env, name) ? (env[name] ?? fallback) : fallback;
      if (value !== undefined) return dollar + value;
      const escapeHint = isCommand ? `, or write $\${${name}} to leave it to the program` : "";
      const remedy = `Set it in the environment or .env, or give a default with \${${name}:-value}${escapeHint}`;
      report.error([...path], `the variable ${name} is not set. ${remedy}`);
      return whole;
    });

  const fillAt = (key: string | number, value: unknown): unknown => {
    path.push(key);
    const filled = fill(value);
    path.pop();
    return filled;
  };

  const fill = (value: unknown): unknown => {
    if (typeof value === "string")
      return value.includes("${") && valueAt(literal, path) === undefined ? fillText(value) : value;
    if (Array.isArray(value)) return value.map((item, index) => fillAt(index, item));
    if (!isData(value)) return value;
    const filled: Data = {};
    for (const key of Object.keys(value)) filled[key] = fillAt(key, value[key]);
    return filled;
  };

  return fill(data) as Data;
}

/** The names of the variables that these settings refer to. */
export function variablesIn(settings: unknown[]): string[] {
  return Array.from(JSON.stringify(settings).matchAll(VARIABLE), ([, , name = ""]) => name);
}

export function resolvePath(baseDir: string, path: string, env: Environment): string {
  return resolve(baseDir, /^~(?:\/|$)/.test(path) ? homeOf(env) + path.slice(1) : path);
}

export function fillPrompt(prompt: string | undefined, env: Environment, onFault: (fault: string) => void): string {
  return String(fillVariables({ prompt }, env, { error: (_, message) => onFault(`in its prompt, ${message}`) }).prompt);
}
