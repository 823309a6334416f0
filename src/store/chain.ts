import { LedgerDamagedError } from "../errors/ledger.js";
import type { Commit } from "../events/commit.js";
import { decodeCommit, findGluedCommit, LARGEST_COMMIT_BYTES, lineEnding, NO_SUM, TORN_MARK } from "./commit-line.js";
import type { OpenFile } from "./disk.js";
import { NEWLINE, readBlocks } from "./lines.js";
import { reportingProgress } from "./progress.js";

/** The place just after a commit's line. */
export interface Position {
  seq: number;
  sum: string;
  offset: number;
  /** The number of lines before this place. */
  line: number;
}

export const BEGINNING: Position = { seq: 0, sum: NO_SUM, offset: 0, line: 0 };

export interface Link<Event> {
  commit: Commit<Event>;
  /** The offset of its line. */
  start: number;
  after: Position;
}

// A line can hold a fragment of one commit, followed by a whole commit.
export const LONGEST_LINE = 2 * LARGEST_COMMIT_BYTES + TORN_MARK.length;

export const OVERLONG = "the line is longer than any commit";

/** Reads the commits between a position and an offset. Skips lines left by races and crashes. Throws on damage. */
export function* readChain<Event>(file: OpenFile, path: string, from: Position, end: number): Generator<Link<Event>> {
  let head = from;
  let line = from.line;
  const blocks = readBlocks(file, from.offset, end, { readBytes: 256 * 1024, longestLine: LONGEST_LINE });
  for (const { bytes, offset, kind } of reportingProgress(blocks, { path, start: from.offset, end })) {
    if (kind === "unfinished") return;
    if (kind === "overlong") throw new LedgerDamagedError(path, line + 1, OVERLONG);
    for (let start = 0, stop = 0; start < bytes.length; start = stop + 1) {
      stop = bytes.indexOf(NEWLINE, start);
      line++;
      const commit = decodeCommit<Event>(bytes, start, stop);
      if (commit && follows(commit, head)) {
        head = { seq: commit.seq, sum: commit.sum, offset: offset + stop + 1, line };
        yield { commit, start: offset + start, after: head };
        continue;
      }
      const fault = commit ? faultOfStray(commit, head) : faultOfBadLine(bytes.subarray(start, stop), head);
      if (fault) throw new LedgerDamagedError(path, line, fault);
    }
  }
}

/** The commit whose line is known to start at this offset. */
export function readCommitAt<Event>(
  file: Pick<OpenFile, "read">,
  offset: number,
  end: number,
): Commit<Event> | undefined {
  const [block] = readBlocks(file, offset, end, { readBytes: 2048, longestLine: LONGEST_LINE });
  return block?.kind === "lines" ? decodeCommit(block.bytes, 0, block.bytes.indexOf(NEWLINE)) : undefined;
}

/** Whether the file has this commit at this offset. Checksums are chained, so this covers all earlier commits. */
export function reaches(file: OpenFile, { offset, sum }: Pick<Position, "offset" | "sum">): boolean {
  if (offset === 0) return true;
  const ending = lineEnding(sum);
  return file.read(Math.max(0, offset - ending.length), ending.length).toString("latin1") === ending;
}

export function follows(commit: Commit<unknown>, { seq, sum }: Pick<Position, "seq" | "sum">): boolean {
  return commit.seq === seq + 1 && commit.prev === sum;
}

export function faultOfStray({ seq }: Commit<unknown>, head: Position): string | undefined {
  const lostARace = seq <= head.seq;
  if (lostARace) return undefined;
  return seq === head.seq + 1
    ? `commit ${seq} does not follow from commit ${head.seq}`
    : `commit ${head.seq + 1} is missing before commit ${seq}`;
}

export function faultOfBadLine(line: Buffer, head: Position): string | undefined {
  if (line.toString("latin1", Math.max(0, line.length - TORN_MARK.length)) === TORN_MARK) return undefined;
  const glued = findGluedCommit(line);
  if (glued && glued.seq <= head.seq + 1) return undefined;
  return line.at(-1) === 0x0d
    ? "its line endings were changed to CRLF"
    : "the line is not a commit, or does not match its checksum";
}
