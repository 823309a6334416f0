import { hash } from "node:crypto";
import stringify from "fast-json-stable-stringify";
import type { Commit } from "../events/commit.js";

export const LARGEST_COMMIT_BYTES = 8 * 1024 * 1024;
export const TORN_MARK = "#torn";

const SUM_LENGTH = 16;
/** The `prev` of the first commit. */
export const NO_SUM = "0".repeat(SUM_LENGTH);

// Keys are sorted, so every commit begins with `at` and ends with `sum`.
const OPENING = '{"at":"';
const closing = (sum: string) => `,"sum":"${sum}"}`;
const CLOSING_LENGTH = closing(NO_SUM).length;

export function checksum(content: Uint8Array | string): string {
  return hash("sha256", content).slice(0, SUM_LENGTH);
}

/** The sum covers the line's bytes up to `,"sum"`. */
export function encodeCommit<Event>(commit: Omit<Commit<Event>, "sum">): string {
  const body = stringify(commit).slice(0, -1);
  return body + lineEnding(checksum(body));
}

/** The last bytes of the line of the commit that has this sum. */
export function lineEnding(sum: string): string {
  return `${closing(sum)}\n`;
}

/** The commit in `bytes[start..end)`, if that is exactly one commit and its sum is right. */
export function decodeCommit<Event>(bytes: Buffer, start: number, end: number): Commit<Event> | undefined {
  if (end - start <= CLOSING_LENGTH) return undefined;
  const text = bytes.toString("utf8", start, end);
  const body = new Uint8Array(bytes.buffer, bytes.byteOffset + start, end - start - CLOSING_LENGTH);
  if (text.slice(-CLOSING_LENGTH) !== closing(checksum(body))) return undefined;
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

/** Finds a whole commit that was appended to an unfinished line, by a writer that had not seen that line. */
export function findGluedCommit<Event>(line: Buffer): Commit<Event> | undefined {
  for (let start = line.lastIndexOf(OPENING); start > 0; start = line.lastIndexOf(OPENING, start - 1)) {
    const commit = decodeCommit<Event>(line, start, line.length);
    if (commit) return commit;
  }
  return undefined;
}

/** The whole commits among the bytes of a damaged line, as when a newline has become something else. */
export function commitsWithin<Event>(line: Buffer): Commit<Event>[] {
  const commits: Commit<Event>[] = [];
  let from = 0;
  for (const { index } of line.toString("latin1").matchAll(/,"sum":"[0-9a-f]{16}"\}/g)) {
    const part = line.subarray(from, index + CLOSING_LENGTH);
    const commit = decodeCommit<Event>(part, 0, part.length) ?? findGluedCommit<Event>(part);
    if (!commit) continue;
    commits.push(commit);
    from += part.length;
  }
  return commits;
}

/** The checksum of a line that `encodeCommit` returned. */
export function sumOfLine(line: string): string {
  return line.slice(-SUM_LENGTH - 3, -3);
}
