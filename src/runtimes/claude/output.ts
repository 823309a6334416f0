import { asObject, asObjects, asText, type Json } from "../../adapters/json-lines.js";
import { textOfContent } from "../../adapters/transcripts/content.js";
import { textOutput } from "../output-text.js";
import type { Output } from "../program.js";

/** The parts of one stream-json record that are shown to the user. */
export function claudeOutputs(record: Json): Output[] {
  const outputs = untimedOutputs(record);
  for (const output of outputs) output.at = asText(record.timestamp) ?? asText(record.written_at);
  return outputs;
}

function untimedOutputs(record: Json): Output[] {
  const blocks = asObjects(asObject(record.message)?.content);

  switch (record.type) {
    case "assistant":
      return blocks.flatMap((block) => {
        if (block.type === "tool_use") return textOutput("tool", `${block.name} ${JSON.stringify(block.input)}`);
        if (block.type !== "text") return [];
        if (record.error) return textOutput("system", asText(block.text), true);
        // A subagent's text is a tool result, not the agent's answer.
        return textOutput(record.parent_tool_use_id ? "tool" : "assistant", asText(block.text));
      });
    case "user":
      return blocks
        .filter((block) => block.type === "tool_result")
        .flatMap((block) => textOutput("tool", textOfContent(block.content), block.is_error === true));
    case "result":
      return textOutput("system", Array.isArray(record.errors) ? record.errors.join("\n") : undefined, true);
    case "system":
      return textOutput("system", describeNotice(record), record.subtype !== "init");
    default:
      return [];
  }
}

function describeNotice(record: Json): string | undefined {
  switch (record.subtype) {
    case "init": {
      const failed = asObjects(record.mcp_servers).filter(({ status }) => status === "failed");
      const failures = failed.map(({ name }) => `; the MCP server ${name} failed to start`).join("");
      return `Session ${record.session_id} with ${record.model}${failures}`;
    }
    case "api_retry":
      return `The API call failed (${record.error_status ?? record.error}). Retry ${record.attempt} of ${record.max_retries}`;
    case "permission_denied":
      return `Permission for ${record.tool_name} was denied`;
    default:
      return undefined;
  }
}
