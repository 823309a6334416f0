import { invalidConfig } from "../../errors/config.js";
import { linesOf, YamlError } from "./document.js";
import { invisibleInYaml } from "./invisible.js";
import { parseValues } from "./values.js";

export interface YamlFile {
  path: string;
  text: string;
}

/** The file's values, or an error with the line and the likely cause. */
export function readYaml({ path, text }: YamlFile): unknown {
  const problems = invisibleInYaml(text, parseValues).map((problem) => ({ file: path, path: "", ...problem }));
  if (problems.length > 0) throw invalidConfig(problems, path);
  try {
    return parseValues(text);
  } catch (error) {
    if (!(error instanceof YamlError)) throw error;
    const message = `not valid YAML: ${explain(error, text)}`;
    throw invalidConfig([{ file: path, line: error.line, path: "", message }], path);
  }
}

function explain({ message, line }: YamlError, text: string): string {
  if (/^```/m.test(text)) return "it has a Markdown code fence. Remove the lines that start with ```";
  const needsQuotes = /:\s+(?:[*@`%]|[^"'#\s].*:\s)/.test(linesOf(text)[line - 1]?.slice(0, 1000) ?? "");
  return needsQuotes && !message.includes("limit")
    ? `${message}. Put quotes around a value that starts with * or @, or has ": " in it`
    : message;
}
