import { asNumber, asObject, asText, parseObject } from "../json-lines.js";
import { textOfContent } from "./content.js";

export interface ChatMessage {
  role: "user" | "assistant";
  content: string;
  timestamp?: string;
  uuid?: string;
}

/** What one line of a transcript adds to the conversation. */
export type TranscriptLine =
  | { kind: "title"; title: string | undefined }
  | { kind: "sidechain" }
  | {
      kind: "message";
      /** Empty for a tool call, a tool result or thinking. */
      message: ChatMessage;
      cwd?: string;
      /** The lines of one reply share it. */
      replyId?: string;
      /** The tokens in the context window for that reply. */
      contextTokens?: number;
    };

// Most of a transcript's bytes are in lines of other types, which need not be parsed.
const MAY_MATTER = /"type": ?"(?:user|assistant|custom-title)"/;
const INJECTED = /^<(?:task-notification|local-command-(?:stdout|caveat))>/;
const CONTEXT_FIELDS = ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];

export function readTranscriptLine(line: string): TranscriptLine | undefined {
  const record = MAY_MATTER.test(line) ? parseObject(line) : undefined;
  const role = record?.type;
  if (record && role === "custom-title") return { kind: "title", title: asText(record.customTitle) };
  if (!record || (role !== "user" && role !== "assistant") || record.isApiErrorMessage) return undefined;
  if (record.isSidechain) return { kind: "sidechain" };

  const body = asObject(record.message);
  const text = textOfContent(body?.content);
  const isSaid = !(record.isMeta || record.isCompactSummary || INJECTED.test(text));
  const message = {
    role,
    content: role === "assistant" ? text : isSaid ? asTyped(text) : "",
    timestamp: asText(record.timestamp),
    uuid: asText(record.uuid),
  } as const;
  const cwd = asText(record.cwd);
  if (role === "user") return { kind: "message", message, cwd };
  if (body?.model === "<synthetic>") return undefined;
  const usage = asObject(body?.usage);
  const contextTokens = usage && CONTEXT_FIELDS.reduce((sum, field) => sum + (asNumber(usage[field]) ?? 0), 0);
  return { kind: "message", message, cwd, replyId: asText(body?.id), contextTokens };
}

export function joinReply(earlier: string, later: string): string {
  return `${earlier}\n\n${later}`;
}

/** A slash command is stored as markup. */
function asTyped(text: string): string {
  const tag = (name: string) => new RegExp(`<command-${name}>(.*?)</command-${name}>`, "s").exec(text)?.[1];
  const command = text.startsWith("<command-") && tag("name");
  return command ? `${command} ${tag("args") ?? ""}`.trim() : text;
}
