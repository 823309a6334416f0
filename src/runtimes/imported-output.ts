import { asText, type Json } from "../adapters/json-lines.js";
import { say } from "./output-text.js";
import type { Output, Protocol } from "./program.js";

/** The output files of jobs that herdctl ran. */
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
      return record.partial ? [] : say("assistant", asText(record.content), false, at);
    case "system":
      return say("system", asText(record.content), false, at);
    case "tool_use":
      return say("tool", `${record.tool_name} ${textOf(record.input)}`, false, at);
    case "tool_result":
      return say("tool", asText(record.error) ?? textOf(record.result), record.success === false, at);
    case "error":
      return say("system", asText(record.message), true, at);
    default:
      return [];
  }
}

function textOf(value: unknown): string {
  return asText(value) ?? (value == null ? "" : JSON.stringify(value));
}
