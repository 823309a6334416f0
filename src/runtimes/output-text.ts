import type { Output, OutputType } from "./program.js";

const LONGEST_TOOL_TEXT = 2000;

/** One output that ends in a newline, or none if the text is empty. A tool's text is truncated. */
export function textOutput(type: OutputType, given: string | undefined, isError = false, at?: string): Output[] {
  const text = type === "tool" && given ? clip(given) : given;
  return text ? [{ type, text: text.endsWith("\n") ? text : `${text}\n`, isError, at }] : [];
}

export function clip(text: string, longest = LONGEST_TOOL_TEXT): string {
  const over = text.length - longest;
  return over > 0 ? `${text.slice(0, longest)}… (${over} more characters)` : text;
}
