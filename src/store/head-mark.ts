import { bestEffort } from "./cache-file.js";
import type { Position } from "./chain.js";
import { reaches } from "./chain.js";
import { checksum } from "./commit-line.js";
import type { Disk } from "./disk.js";
import { withFile } from "./disk.js";

// A ledger that was emptied, or truncated at a line's end, is still a valid chain. The head mark file detects that.
// It is written after the ledger's fsync, so it may lag and is never ahead. If it is lost, so is only that check.

const MARK_BYTES = 80;

export function markPath(ledgerPath: string): string {
  return `${ledgerPath.replace(/\.jsonl$/, "")}.head`;
}

export function markHead(
  disk: Disk,
  markPaths: string[],
  { seq, sum, offset }: Pick<Position, "seq" | "sum" | "offset">,
): void {
  const mark = `${seq} ${sum} ${offset}`;
  const line = `${`${checksum(mark)} ${mark}`.padEnd(MARK_BYTES - 1)}\n`;
  for (const path of markPaths) bestEffort(() => disk.overwrite(path, line));
}

/** The `seq` of an acknowledged commit that is no longer at its recorded offset. */
export function vanishedSeqOf(disk: Disk, ledger: { path: string; markPaths: string[] }): number | undefined {
  const marks = new Set(
    ledger.markPaths.map((path) => bestEffort(() => disk.readFile(path))?.toString("latin1") ?? ""),
  );
  const vanished = [...marks].flatMap((text) => {
    const [check, seq, sum = "", offset] = text.trim().split(" ");
    if (check !== checksum(`${seq} ${sum} ${offset}`)) return [];
    return withFile(disk, ledger.path, (file) => reaches(file, { sum, offset: Number(offset) })) ? [] : Number(seq);
  });
  return vanished.length > 0 ? Math.max(...vanished) : undefined;
}
