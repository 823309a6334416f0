import { isoTime } from "../../events/commit.js";
import { checksum } from "../../store/commit-line.js";
import type { FileInfo, OpenFile } from "../../store/disk.js";
import { readWholeLines } from "../json-lines.js";
import { type ChatMessage, joinReply, readTranscriptLine, type TranscriptLine } from "./messages.js";

/** A summary of a transcript up to `offset`, with what is needed to resume there. Plain JSON. */
export interface TranscriptSummary {
  /** The file as it was when read. */
  file: Pick<FileInfo, "id" | "size" | "modifiedMs">;
  modifiedAt: string;
  offset: number;
  /** The checksum of the bytes just before `offset`. If they have changed, the file was rewritten and not appended to. */
  seam: string;
  directories: string[];
  hasSidechain?: boolean;
  title?: string;
  firstPrompt?: string;
  lastAssistant?: string;
  messageCount: number;
  turnCount: number;
  contextTokens?: number;
  /** The last reply, and the last that had text. */
  replyId?: string;
  spokenReplyId?: string;
}

const LONGEST_EXCERPT = 2000;
const MOST_DIRECTORIES = 8;
const SEAM_BYTES = 256;

export function isCurrent(summary: TranscriptSummary, info: FileInfo): boolean {
  return summary.file.size === info.size && summary.file.modifiedMs === info.modifiedMs && summary.file.id === info.id;
}

/** Reads only what was appended since `earlier`. `onMessage` is told of each message, or each further part of one. */
export function summarize(
  file: OpenFile,
  earlier?: TranscriptSummary,
  onMessage?: (message: ChatMessage, continuesLast: boolean) => void,
): TranscriptSummary {
  const { id, size, modifiedMs } = file.info();
  const seamAt = (offset: number) =>
    checksum(file.read(Math.max(0, offset - SEAM_BYTES), Math.min(offset, SEAM_BYTES)));
  const hasGrown = earlier?.file.id === id && size > earlier.file.size && seamAt(earlier.offset) === earlier.seam;
  const start = hasGrown ? earlier : { offset: 0, seam: "", directories: [], messageCount: 0, turnCount: 0 };
  const summary: TranscriptSummary = Object.assign({}, start, {
    file: { id, size, modifiedMs },
    modifiedAt: isoTime(modifiedMs),
  });
  for (const { lines, end } of readWholeLines(file, summary.offset)) {
    for (const text of lines) {
      const line = readTranscriptLine(text);
      if (line?.kind === "message") addMessage(summary, line, onMessage);
      else if (line?.kind === "title") summary.title = line.title;
      else if (line) summary.hasSidechain = true;
    }
    summary.offset = end;
  }
  summary.seam = seamAt(summary.offset);
  return summary;
}

export function readMessages(file: OpenFile): ChatMessage[] {
  const messages: ChatMessage[] = [];
  summarize(file, undefined, (message, continuesLast) => {
    const last = continuesLast && messages.at(-1);
    if (last) last.content = joinReply(last.content, message.content);
    else messages.push(message);
  });
  return messages;
}

function addMessage(
  summary: TranscriptSummary,
  { message, cwd, replyId, contextTokens }: Extract<TranscriptLine, { kind: "message" }>,
  onMessage: Parameters<typeof summarize>[2],
): void {
  const { role, content } = message;
  if (cwd && !summary.directories.includes(cwd) && summary.directories.length < MOST_DIRECTORIES) {
    summary.directories = [...summary.directories, cwd];
  }
  if (role === "assistant") {
    if (!replyId || replyId !== summary.replyId) summary.turnCount++;
    summary.replyId = replyId;
    summary.contextTokens = contextTokens ?? summary.contextTokens;
  }
  if (!content.trim()) return;
  const continuesLast = replyId !== undefined && replyId === summary.spokenReplyId;
  summary.spokenReplyId = replyId;
  if (!continuesLast) summary.messageCount++;
  if (role === "user") summary.firstPrompt ??= excerpt(content);
  else summary.lastAssistant = excerpt(continuesLast ? joinReply(summary.lastAssistant ?? "", content) : content);
  onMessage?.(message, continuesLast);
}

function excerpt(text: string): string {
  // Copied, since a slice would keep the whole of a long message in memory.
  return text.length > LONGEST_EXCERPT ? Buffer.from(text.slice(0, LONGEST_EXCERPT)).toString() : text;
}
