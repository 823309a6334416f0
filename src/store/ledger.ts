import { randomUUID } from "node:crypto";
import { dirname } from "node:path";
import type { Clock } from "../common/clock.js";
import { InvalidArgumentError, systemCode, toError } from "../errors/base.js";
import { CommitOutcomeUnknownError, LedgerUnavailableError } from "../errors/ledger.js";
import { type Actor, type Commit, isoTime } from "../events/commit.js";
import { bestEffort } from "./cache-file.js";
import { BEGINNING, follows, type Link, type Position, reaches, readChain, readCommitAt } from "./chain.js";
import type { Stretch } from "./checkpoints.js";
import { encodeCommit, LARGEST_COMMIT_BYTES, TORN_MARK } from "./commit-line.js";
import { type Disk, type FileInfo, isSameFile, type OpenFile, withFile } from "./disk.js";
import { CachedFold, cachePaths, type EventSchema, type LedgerKind } from "./fold.js";
import { Followers } from "./followers.js";
import { markHead, markPath, vanishedSeqOf } from "./head-mark.js";
import { KeyIndex } from "./key-index.js";
import { NEWLINE } from "./lines.js";
import { merge } from "./merge.js";
import { linksUpTo, type Moment } from "./moment.js";
import { readingBehind } from "./read-behind.js";

/** Data about a ledger that is kept outside its folder, so that restoring a backup of the folder leaves it alone. */
export interface Outside<Event> {
  /** A second head mark. */
  markPath: string;
  /** What to tell a user whose ledger ends before that mark. */
  advice: string;
  onCommit(commit: Commit<Event>): void;
}

export interface LedgerOptions<Event> {
  path: string;
  disk: Disk;
  clock: Clock;
  by: Actor;
  outside?: Outside<Event>;
}

/** Returns the events to commit, none if there is nothing to do, or throws to refuse. It may be called again. */
export type Decide<State, Event> = (state: State, now: number) => Event[];

export interface Found<Event> {
  event: Event;
  commit: Commit<Event>;
  /** The offset of the commit's line. */
  offset: number;
}

export interface Search {
  /** Limits the search to commits whose lines start at or after the offset `from`, and before `before`. */
  from?: number;
  before?: number;
  oldestFirst?: boolean;
}

const LOST_RACE = Symbol("lost race");

/** An append-only file of hash-chained commits, and the state folded from it. See docs/ledger.md. */
export class Ledger<State, Event extends { type: string }> {
  readonly path: string;
  /** The head mark files, which record the ledger's last known commit. */
  readonly markPaths: string[];
  #fold: CachedFold<State, Event>;
  #isRewound = false;
  readonly #index: KeyIndex<Event>;
  readonly #followers: Followers;
  /** The file as it was when last read to its end. Absent until it has been seen to exist. */
  #seen: FileInfo | undefined;
  #isNameDurable = false;
  #isKnownComplete = false;
  #schema: EventSchema | undefined;

  constructor(
    readonly kind: LedgerKind<State, Event>,
    readonly options: LedgerOptions<Event>,
  ) {
    const { path, disk, clock } = options;
    const directory = cachePaths(kind, path).index;
    this.path = path;
    this.markPaths = [markPath(path), ...(options.outside ? [options.outside.markPath] : [])];
    this.#fold = new CachedFold(kind, path, disk);
    this.#index = new KeyIndex({ disk, ledgerPath: path, directory, keysOf: kind.keysOf });
    this.#followers = new Followers(disk, clock, path, () => bestEffort(() => this.#hasChanged()) ?? true);
  }

  /** The position of the state that was last read. */
  get head(): Position {
    return this.#fold.head;
  }

  /** The current state. It is updated in place by later reads and commits. */
  read(): State {
    if (this.#isRewound) return this.#fold.state;
    try {
      if (!this.#isKnownComplete) this.#refuseIfTruncated();
      if (this.#hasChanged()) this.#withFile("read", (file) => this.#catchUp(file));
      if (this.#fold.isSnapshotDue) this.#saveCaches();
      return this.#fold.state;
    } catch (error) {
      throw this.#explained(error);
    }
  }

  /** Resolves once the events are on disk, with no commit if `decide` found nothing to do. */
  async commit(decide: Decide<State, Event>): Promise<Commit<Event> | undefined> {
    if (this.#isRewound) throw new RangeError("The past cannot be written to");
    this.#schema ??= await this.kind.loadSchema();
    for (;;) {
      // A long catch-up happens here, before the lock is taken.
      this.read();
      try {
        const result = await this.options.disk.withLock(this.path, () =>
          this.#withFile(this.#seen ? "append" : "create", (file) => this.#attempt(file, decide)),
        );
        if (result !== LOST_RACE) return result;
      } catch (error) {
        throw this.#explained(error);
      }
    }
  }

  /** For a check that nearly always has nothing to record, and should not take the lock to find that out. */
  wouldCommit(decide: Decide<State, Event>): boolean {
    return decide(this.read(), this.options.clock.now()).length > 0;
  }

  /** The events that have this key or one of these, newest first unless asked otherwise, as of the last read. */
  *find(
    key: string | string[],
    { from = 0, before = this.head.offset, oldestFirst }: Search = {},
  ): Generator<Found<Event>> {
    const [keys, { head }] = [[key].flat(), this];
    if (head.seq === 0) return;
    const file = this.#open("read");
    try {
      const [offsets, lines] = [this.#offsets(file, keys, from, before), readingBehind(file)];
      for (const offset of oldestFirst ? [...offsets].reverse() : offsets) {
        const commit = readCommitAt<Event>(lines, offset, head.offset) ?? this.#throwDamage(file);
        for (const event of oldestFirst ? commit.events : commit.events.toReversed()) {
          if (this.kind.keysOf(event).some((own) => keys.includes(own))) yield { event, commit, offset };
        }
      }
    } finally {
      file.close();
    }
  }

  /** The commits after a position, oldest first, up to another or as of the last read. */
  *commitsAfter(position: Position, through = this.head): Generator<Link<Event>> {
    if (position.seq >= through.seq) return;
    const file = this.#open("read");
    try {
      yield* readChain<Event>(file, this.path, position, through.offset);
    } finally {
      file.close();
    }
  }

  /** The stretches as of the last read, which narrow a search by time. */
  stretches(): Stretch[] {
    return this.head.seq === 0 ? [] : this.#withFile("read", (file) => this.#fold.stretches(file));
  }

  /** The position after commit `seq`, as of the last read. Returns the head if `seq` is beyond it. */
  positionAfter(seq: number): Position {
    if (seq >= this.head.seq) return this.head;
    let position = BEGINNING;
    for (const link of this.#linksUpTo({ seq })) position = link.after;
    return position;
  }

  /** The state as it stood after a commit that has been read. */
  stateAfter(seq: number): State {
    return this.#foldAt({ seq }).fold.state;
  }

  /** Makes this object show the ledger as it was at a past moment. Returns the last commit as of that moment. */
  rewind(moment: Moment): Commit<Event> | undefined {
    this.read();
    const { fold, last } = this.#foldAt(moment);
    this.#fold = fold;
    this.#isRewound = true;
    return last;
  }

  #foldAt(moment: Moment) {
    const fold = new CachedFold(this.kind, this.path, this.options.disk);
    let last: Commit<Event> | undefined;
    for (const link of this.#linksUpTo(moment)) {
      if (!last) this.#withFile("read", (file) => fold.restoreBefore(file, link.after));
      // There is a gap where a checkpoint is missing, or the clock stepped back.
      const links = follows(link.commit, fold.head) ? [link] : this.commitsAfter(fold.head, link.after);
      for (const next of links) fold.apply(next);
      last = link.commit;
    }
    return { fold, last };
  }

  #linksUpTo(moment: Moment): Iterable<Link<Event>> {
    return linksUpTo(moment, this.stretches(), ({ from, to }) => this.commitsAfter(from, to));
  }

  /** Whether a position that was kept in a cache is part of this ledger. */
  has(position: Position): boolean {
    if (position.seq === 0 || position.sum === this.head.sum) return true;
    return position.seq < this.head.seq && this.#withFile("read", (file) => reaches(file, position));
  }

  /** Calls `wake` when there may be new commits, until the returned function is called. `wake` must only signal. */
  follow(wake: () => void): () => void {
    return this.#followers.add(wake);
  }

  *#offsets(file: OpenFile, keys: string[], from: number, before: number): Generator<number> {
    const each = keys.map((key) => this.#index.offsets(file, this.head, key, before));
    let last: number | undefined;
    for (const offset of merge(each, (a, b) => a > b)) {
      if (offset < from) return;
      if (offset !== last) yield offset;
      last = offset;
    }
  }

  #attempt(file: OpenFile, decide: Decide<State, Event>): Commit<Event> | undefined | typeof LOST_RACE {
    const { disk, clock, by, outside } = this.options;
    const { id: fileId, size } = this.#catchUp(file).info;
    const { state, head, format } = this.#fold;
    const now = clock.now();
    const events = decide(state, now);
    if (events.length === 0) {
      // A decision that nothing is needed may rely on a commit whose writer died before its fsync.
      this.#writeDurably(file);
      return undefined;
    }
    for (const event of events) this.#schema?.parse(event);
    const id = randomUUID().slice(-12);
    const newFormat = format < this.kind.format ? this.kind.format : undefined;
    const line = encodeCommit({
      seq: head.seq + 1,
      prev: head.sum,
      at: isoTime(now),
      id,
      by,
      events,
      format: newFormat,
    });
    const isTorn = size > head.offset && file.read(size - 1, 1)[0] !== NEWLINE;
    const bytes = Buffer.from(isTorn ? `${TORN_MARK}\n${line}` : line);
    if (bytes.length > LARGEST_COMMIT_BYTES) {
      throw new InvalidArgumentError(`A commit of ${bytes.length} bytes is over the limit of ${LARGEST_COMMIT_BYTES}.`);
    }
    this.#writeDurably(file, bytes);

    const winner = this.#catchUp(file).first;
    if (disk.stat(this.path)?.id !== fileId) {
      throw new CommitOutcomeUnknownError(this.path, "the file was replaced or removed during the write");
    }
    if (winner?.id === id && this.head.seq === winner.seq) markHead(disk, this.markPaths, this.head);
    if (winner?.id === id) outside?.onCommit(winner);
    return winner?.id === id ? winner : LOST_RACE;
  }

  #writeDurably(file: OpenFile, bytes?: Buffer): void {
    try {
      if (bytes) file.append(bytes);
      file.sync();
      // Whoever created the file may have died before syncing its directory.
      if (!this.#isNameDurable) this.options.disk.syncDirectory(dirname(this.path));
      this.#isNameDurable = true;
    } catch (error) {
      throw new CommitOutcomeUnknownError(this.path, error);
    }
  }

  #catchUp(file: OpenFile): { info: FileInfo; first?: Commit<Event> } {
    const fold = this.#fold;
    if (fold.head === BEGINNING) fold.restore(file);
    const info = file.info();
    if (isSameFile(info, this.#seen) && info.size === fold.head.offset) return { info };
    if (!reaches(file, fold.head)) {
      throw new LedgerUnavailableError(
        this.path,
        `was replaced or cut short: it no longer has commit ${fold.head.seq}.`,
      );
    }
    let first: Commit<Event> | undefined;
    for (const link of readChain<Event>(file, this.path, fold.head, info.size)) {
      fold.apply(link);
      first ??= link.commit;
    }
    this.#seen = info;
    if (first) this.#followers.wake();
    return { info, first };
  }

  /** Needed only once, since a later truncation is detected by comparing the file with the state in memory. */
  #refuseIfTruncated(): void {
    const seq = vanishedSeqOf(this.options.disk, this);
    this.#isKnownComplete = seq === undefined;
    if (this.#isKnownComplete) return;
    // If damage has shifted the later lines, reading from the start reports the damaged line.
    withFile(this.options.disk, this.path, (file) => {
      for (const _ of readChain(file, this.path, BEGINNING, file.info().size));
    });
    const advice = this.options.outside ? ` ${this.options.outside.advice}` : "";
    throw new LedgerUnavailableError(
      this.path,
      `was removed, replaced or cut short: it no longer has commit ${seq}. See \`herdbook doctor\`.${advice}`,
    );
  }

  #saveCaches(): void {
    this.#fold.saveSnapshot();
    this.#withFile("read", (file) => this.#index.update(file, this.head));
  }

  #hasChanged(): boolean {
    return !isSameFile(this.options.disk.stat(this.path), this.#seen);
  }

  /** An indexed line no longer reads as a commit. Reading from the start names the line. */
  #throwDamage(file: OpenFile): never {
    for (const _ of readChain(file, this.path, BEGINNING, this.head.offset));
    throw new LedgerUnavailableError(this.path, "changed while it was being read.");
  }

  #open(mode: "read" | "append" | "create"): OpenFile {
    const file = this.options.disk.open(this.path, mode);
    if (!file) throw new LedgerUnavailableError(this.path, "has vanished.");
    return file;
  }

  #withFile<Result>(mode: "read" | "append" | "create", work: (file: OpenFile) => Result): Result {
    const file = this.#open(mode);
    try {
      return work(file);
    } finally {
      file.close();
    }
  }

  #explained(error: unknown): unknown {
    if (!systemCode(error)) return error;
    return new LedgerUnavailableError(this.path, `cannot be used: ${toError(error).message}`, error);
  }
}
