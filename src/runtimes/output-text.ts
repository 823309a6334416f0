import type { Output, OutputType } from "./program.js";

const LONGEST_TOOL_TEXT = 2000;

/** One output that ends in a newline, or none if there is nothing to say. A tool's text is shortened. */
export function say(type: OutputType, said: string | undefined, isError = false, at?: string): Output[] {
  const text = type === "tool" && said ? clip(said) : said;
  return text ? [{ type, text: text.endsWith("\n") ? text : `${text}\n`, isError, at }] : [];
}

export function clip(text: string, longest = LONGEST_TOOL_TEXT): string {
  const over = text.length - longest;
  return over > 0 ? `${text.slice(0, longest)}… (${over} more characters)` : text;
}
