import type { OpenFile } from "./disk.js";

export const NEWLINE = 0x0a;

export interface Block {
  bytes: Buffer;
  offset: number;
  /** Where the next block starts. */
  end: number;
  /** `lines` ends in a newline. The others are part of one line: the file's last, or one past the limit. */
  kind: "lines" | "unfinished" | "overlong";
}

export interface BlockLimits {
  /** The size of an ordinary read. */
  readBytes: number;
  longestLine: number;
  /** Returns a longer line as one block with only its first bytes. V8 would be slow to free a buffer for each part. */
  skipsOverlong?: boolean;
}

/** Reads a range of a file in blocks that are cut at newlines, with bounded memory whatever the file holds. */
export function* readBlocks(
  file: Pick<OpenFile, "read">,
  start: number,
  end: number,
  limits: BlockLimits,
): Generator<Block> {
  let offset = start;
  let wanted = limits.readBytes;
  while (offset < end) {
    const bytes = file.read(offset, Math.min(wanted, end - offset));
    const whole = bytes.lastIndexOf(NEWLINE) + 1;
    if (whole > 0) {
      yield { bytes: bytes.subarray(0, whole), offset, end: offset + whole, kind: "lines" };
      offset += whole;
      wanted = limits.readBytes;
    } else if (bytes.length < wanted) {
      yield { bytes, offset, end: offset + bytes.length, kind: "unfinished" };
      return;
    } else if (wanted < limits.longestLine) {
      const lineEnd = limits.skipsOverlong ? endOfLine(file, offset, end, limits.readBytes) : offset;
      if (lineEnd - offset < limits.longestLine) {
        wanted = Math.min(Math.max(wanted * 4, lineEnd - offset + 1), limits.longestLine);
        continue;
      }
      const next = Math.min(lineEnd + 1, end);
      yield { bytes, offset, end: next, kind: "overlong" };
      offset = next;
    } else {
      yield { bytes, offset, end: offset + bytes.length, kind: "overlong" };
      offset += bytes.length;
    }
  }
}

/** The offset of the next newline, or of the end. */
function endOfLine(file: Pick<OpenFile, "read">, start: number, end: number, readBytes: number): number {
  let offset = start;
  while (offset < end) {
    const bytes = file.read(offset, Math.min(readBytes, end - offset));
    const newline = bytes.indexOf(NEWLINE);
    if (newline >= 0 || bytes.length === 0) return offset + Math.max(0, newline);
    offset += bytes.length;
  }
  return offset;
}

export interface Line extends Omit<Block, "end"> {
  /** The line number, counted from 1. */
  line: number;
}

/** Each line of a file, without its newline. For an overlong line, only the first and last parts are returned. */
export function* eachLine(file: OpenFile, end: number, limits: BlockLimits): Generator<Line> {
  let [line, isInOverlong] = [1, false];
  for (const { bytes, offset, kind } of readBlocks(file, 0, end, limits)) {
    if (kind !== "lines" && !isInOverlong) yield { bytes, offset, kind, line };
    isInOverlong = kind === "overlong";
    for (let start = 0, stop = 0; kind === "lines" && start < bytes.length; start = stop + 1) {
      stop = bytes.indexOf(NEWLINE, start);
      yield { bytes: bytes.subarray(start, stop), offset: offset + start, kind, line: line++ };
    }
  }
}
