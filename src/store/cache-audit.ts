import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { loadJsonCache } from "./cache-file.js";
import { type Link, reaches } from "./chain.js";
import { listCheckpoints } from "./checkpoints.js";
import type { Disk, OpenFile } from "./disk.js";
import { cachePaths, type LedgerKind, type Snapshot } from "./fold.js";
import { listSegments, type Segment, SegmentFault } from "./index-segment.js";
import { entriesOf } from "./key-index.js";

/**
 * Compares a ledger's caches with a replay of the ledger. A cache that fails its own checksum is not reported,
 * since every reader detects that and reads the ledger instead.
 */
export class CacheAudit<State, Event extends { type: string }> {
  readonly wrong: string[] = [];
  /** The snapshot's `seq`, if its last commit is no longer at the same place in the file. */
  readonly mismatchedSeq: number | undefined;
  /** The checks to run when the replay reaches each offset. */
  readonly #due = new Map<number, ((state: State) => void)[]>();
  /** The sum of all index entries so far, so that a segment's share is a difference. */
  #entrySum = 0n;

  constructor(
    private readonly kind: LedgerKind<State, Event>,
    disk: Disk,
    ledgerPath: string,
    file: OpenFile,
  ) {
    const paths = cachePaths(kind, ledgerPath);
    const load = (path: string) => loadJsonCache<Snapshot>(disk, path)?.value;
    const snapshot = load(paths.snapshot);
    if (snapshot && !reaches(file, snapshot.head)) this.mismatchedSeq = snapshot.head.seq;
    else if (snapshot) this.#expectState(paths.snapshot, snapshot.head.offset, () => snapshot);
    for (const { path, to } of listCheckpoints(disk, paths.checkpoints, file)) {
      this.#expectState(path, to.offset, () => load(path));
    }
    for (const segment of listSegments(disk, paths.index)) {
      if (reaches(file, segment.to)) this.#expectEntries(join(paths.index, segment.name), segment);
    }
  }

  compare(link: Link<Event>, state: State): void {
    for (const entry of entriesOf(link, this.kind.keysOf)) this.#entrySum += entry;
    for (const check of this.#due.get(link.after.offset) ?? []) check(state);
  }

  #expectState(path: string, offset: number, load: () => Snapshot | undefined): void {
    this.#at(offset, (state) => {
      const cached = load();
      const asSaved = () => JSON.parse(JSON.stringify(this.kind.projection.save(state)));
      if (cached && !isDeepStrictEqual(cached.state, asSaved())) this.wrong.push(path);
    });
  }

  #expectEntries(path: string, segment: Segment): void {
    let before = 0n;
    this.#at(segment.from, () => {
      before = this.#entrySum;
    });
    this.#at(segment.to.offset, () => {
      try {
        if (segment.sum() !== this.#entrySum - before) this.wrong.push(path);
      } catch (error) {
        if (!(error instanceof SegmentFault)) throw error;
      }
    });
  }

  #at(offset: number, check: (state: State) => void): void {
    this.#due.set(offset, [...(this.#due.get(offset) ?? []), check]);
  }
}
