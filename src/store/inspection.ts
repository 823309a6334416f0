import type { Commit } from "../events/commit.js";
import { CacheAudit } from "./cache-audit.js";
import { type Disk, type FileInfo, type OpenFile, withFile } from "./disk.js";
import { Fold } from "./fold.js";
import { vanishedSeqOf } from "./head-mark.js";
import type { Ledger } from "./ledger.js";
import { Salvage } from "./salvage.js";

export interface Inspection<State, Event> {
  /** The file as it was read. */
  info: FileInfo;
  /** The state folded from the commits that can be trusted. */
  state: State;
  commits: number;
  lines: Salvage<Event>;
  /** The paths of caches that pass their own checksums, and still differ from the replay. */
  wrongCaches: string[];
  /** The `seq` of a commit that the file no longer has, though it was acknowledged or is in a snapshot. */
  vanishedSeq?: number;
}

const NO_FILE: OpenFile = {
  info: () => ({ id: "", size: 0, modifiedMs: 0, isDirectory: false, isFile: false }),
  read: () => Buffer.alloc(0),
  append() {},
  sync() {},
  close() {},
};

/** Reads every line of a ledger, whatever its caches say, and writes nothing. */
export function inspectLedger<State, Event extends { type: string }>(
  { kind, path, markPaths }: Pick<Ledger<State, Event>, "kind" | "path" | "markPaths">,
  disk: Disk,
  onCommit?: (commit: Commit<Event>, line: number) => void,
): Inspection<State, Event> {
  const inspect = (file: OpenFile) => {
    const [fold, lines] = [new Fold(kind, path), new Salvage<Event>()];
    // The caches are read first, so that none can be newer than the part of the ledger that is read.
    const caches = new CacheAudit(kind, disk, path, file);
    const mismatchedSeq = vanishedSeqOf(disk, { path, markPaths }) ?? caches.mismatchedSeq;
    const info = file.info();
    let commits = 0;
    for (const link of lines.read(file, path, info.size)) {
      fold.apply(link);
      if (lines.damage.length === 0) caches.compare(link, fold.state);
      onCommit?.(link.commit, link.after.line);
      commits++;
    }
    const vanishedSeq = (mismatchedSeq ?? 0) > fold.head.seq || !lines.isDamaged ? mismatchedSeq : undefined;
    return { info, state: fold.state, commits, lines, wrongCaches: caches.wrong, vanishedSeq };
  };
  return withFile(disk, path, inspect) ?? inspect(NO_FILE);
}
