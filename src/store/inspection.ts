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
  /** Of the commits that can be trusted. */
  state: State;
  commits: number;
  lines: Salvage<Event>;
  /** The paths of caches that pass their own checksums, and still differ from the replay. */
  wrongCaches: string[];
  /** Of a commit that was acknowledged, or that a snapshot was made from, and that the file no longer has. */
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
    // In this order, no cache can be newer than what is read.
    const caches = new CacheAudit(kind, disk, path, file);
    const foreignSeq = vanishedSeqOf(disk, { path, markPaths }) ?? caches.foreignSeq;
    const info = file.info();
    let commits = 0;
    for (const link of lines.read(file, path, info.size)) {
      fold.apply(link);
      if (lines.damage.length === 0) caches.compare(link, fold.state);
      onCommit?.(link.commit, link.after.line);
      commits++;
    }
    const vanishedSeq = (foreignSeq ?? 0) > fold.head.seq || !lines.isDamaged ? foreignSeq : undefined;
    return { info, state: fold.state, commits, lines, wrongCaches: caches.wrong, vanishedSeq };
  };
  return withFile(disk, path, inspect) ?? inspect(NO_FILE);
}
