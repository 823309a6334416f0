import { asText, type Json } from "../adapters/json-lines.js";
import { textOutput } from "./output-text.js";
import type { Output, Protocol } from "./program.js";

/** Reads the output of jobs that were imported from herdctl, which has its own format for every runtime. */
export const herdctlProtocol: Protocol = {
  outputsOf,
  verdict() {
    const last = { assistant: "", result: "" };
    return {
      read(record) {
        if (record.type === "assistant" && !record.partial) last.assistant = asText(record.content) || last.assistant;
        if (record.type === "tool_result") last.result = textOf(record.result) || last.result;
      },
      finish() {
        throw new RangeError("An imported job has already ended");
      },
      get finalOutput() {
        return last.assistant || last.result;
      },
    };
  },
};

function outputsOf(record: Json): Output[] {
  const at = asText(record.timestamp);
  switch (record.type) {
    case "assistant":
      return record.partial ? [] : textOutput("assistant", asText(record.content), false, at);
    case "system":
      return textOutput("system", asText(record.content), false, at);
    case "tool_use":
      return textOutput("tool", `${record.tool_name} ${textOf(record.input)}`, false, at);
    case "tool_result":
      return textOutput("tool", asText(record.error) ?? textOf(record.result), record.success === false, at);
    case "error":
      return textOutput("system", asText(record.message), true, at);
    default:
      return [];
  }
}

function textOf(value: unknown): string {
  return asText(value) ?? (value == null ? "" : JSON.stringify(value));
}
