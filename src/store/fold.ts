import { dirname, join } from "node:path";
import { LedgerDamagedError, LedgerTooNewError } from "../errors/ledger.js";
import type { Projection } from "../projections/projection.js";
import { loadJsonCache, storeJsonCache } from "./cache-file.js";
import { BEGINNING, type Link, type Position, reaches } from "./chain.js";
import { type Checkpoint, checkpointPath, listCheckpoints, type Stretch, stretchesTo } from "./checkpoints.js";
import type { Disk, OpenFile } from "./disk.js";

export interface EventSchema {
  parse(event: unknown): unknown;
}

/** All that the store knows of one kind of ledger. */
export interface LedgerKind<State, Event extends { type: string }> {
  /** The newest format that this program reads, and the one that it writes. */
  format: number;
  eventTypes: ReadonlySet<string>;
  /** Events are validated against this schema before they are written. Reading relies on the checksum instead. */
  loadSchema(): Promise<EventSchema>;
  projection: Projection<State, Event>;
  keysVersion: number;
  keysOf(event: Event): string[];
}

/** The commits since the last checkpoint. The times are ISO strings, which sort chronologically. */
interface OpenStretch {
  fromOffset: number;
  /** The next checkpoint follows the first commit that ends here or later, whichever process folds it. */
  dueOffset: number;
  earliest?: string;
  latest?: string;
  stepsBack?: boolean;
}

export interface Snapshot {
  head: Position;
  format: number;
  state: unknown;
  /** Absent in a checkpoint, since a checkpoint ends its stretch. */
  stretch?: OpenStretch;
}

const LEAST_BYTES_BETWEEN_SNAPSHOTS = 16 * 1024;
const LEAST_BYTES_BETWEEN_CHECKPOINTS = 1024 * 1024;

export function cachePaths<State, Event extends { type: string }>(kind: LedgerKind<State, Event>, ledgerPath: string) {
  const root = join(dirname(ledgerPath), "cache");
  return {
    root,
    snapshot: join(root, `snapshot-v${kind.projection.version}`),
    checkpoints: join(root, `checkpoints-v${kind.projection.version}`),
    index: join(root, `index-v${kind.keysVersion}`),
  };
}

/** A projection's state as of a position. It reads and writes no cache. */
export class Fold<State, Event extends { type: string }> {
  state: State;
  head = BEGINNING;
  format = 0;

  constructor(
    protected readonly kind: LedgerKind<State, Event>,
    private readonly ledgerPath: string,
  ) {
    this.state = kind.projection.initial();
  }

  apply({ commit, after }: Link<Event>): void {
    const { kind, ledgerPath } = this;
    const format = commit.format ?? this.format;
    if (format > kind.format) throw new LedgerTooNewError(ledgerPath, `format ${format}`);
    if (format < 1) throw new LedgerDamagedError(ledgerPath, after.line, "the first commit states no format");
    for (const { type } of commit.events) {
      if (!kind.eventTypes.has(type)) throw new LedgerTooNewError(ledgerPath, `an event of type "${type}"`);
    }
    for (const event of commit.events) kind.projection.evolve(this.state, event, commit);
    this.format = format;
    this.head = after;
  }
}

/** A fold that saves a snapshot, for the next process to start from, and checkpoints for reading past states. */
export class CachedFold<State, Event extends { type: string }> extends Fold<State, Event> {
  #nextSnapshotOffset = LEAST_BYTES_BETWEEN_SNAPSHOTS;
  #stretch = stretchFrom(BEGINNING, 0);
  readonly #paths: ReturnType<typeof cachePaths>;

  constructor(
    kind: LedgerKind<State, Event>,
    ledgerPath: string,
    private readonly disk: Disk,
  ) {
    super(kind, ledgerPath);
    this.#paths = cachePaths(kind, ledgerPath);
  }

  override apply(link: Link<Event>): void {
    super.apply(link);
    const [stretch, { at }] = [this.#stretch, link.commit];
    if (!stretch.earliest || at < stretch.earliest) stretch.earliest = at;
    if (!stretch.latest || at >= stretch.latest) stretch.latest = at;
    else stretch.stepsBack = true;
    if (this.head.offset < stretch.dueOffset) return;
    const path = checkpointPath(this.#paths.checkpoints, this.#stretchSoFar());
    this.#stretch = stretchFrom(this.head, storeJsonCache(this.disk, path, this.#snapshot()));
  }

  /** Starts from the snapshot, or from a checkpoint, if it is valid and belongs to this file. */
  restore(file: OpenFile, path = this.#paths.snapshot): boolean {
    const cached = loadJsonCache<Snapshot>(this.disk, path);
    if (!cached || cached.value.format > this.kind.format || !reaches(file, cached.value.head)) return false;
    this.state = this.kind.projection.restore(cached.value.state);
    this.head = cached.value.head;
    this.format = cached.value.format;
    this.#stretch = cached.value.stretch ?? stretchFrom(this.head, cached.size);
    this.#planNextSnapshot(cached.size);
    return true;
  }

  /** Starts from the last valid checkpoint at or before a position, if there is one. */
  restoreBefore(file: OpenFile, { offset }: Position): void {
    listCheckpoints(this.disk, this.#paths.checkpoints, file).findLast(
      ({ to, path }) => to.offset <= offset && this.restore(file, path),
    );
  }

  /** The stretches that have been folded so far, oldest first. */
  stretches(file: OpenFile): Stretch[] {
    const saved = listCheckpoints(this.disk, this.#paths.checkpoints, file);
    return stretchesTo([...saved.filter(({ to }) => to.offset <= this.head.offset), this.#stretchSoFar()]);
  }

  get isSnapshotDue(): boolean {
    return this.head.offset >= this.#nextSnapshotOffset;
  }

  saveSnapshot(): void {
    const snapshot: Snapshot = { ...this.#snapshot(), stretch: this.#stretch };
    this.#planNextSnapshot(storeJsonCache(this.disk, this.#paths.snapshot, snapshot));
  }

  #snapshot(): Snapshot {
    return { head: this.head, format: this.format, state: this.kind.projection.save(this.state) };
  }

  #stretchSoFar(): Omit<Checkpoint, "path"> {
    const { fromOffset, earliest = "", latest = "", stepsBack = false } = this.#stretch;
    return { fromOffset, to: this.head, earliestMs: Date.parse(earliest), latestMs: Date.parse(latest), stepsBack };
  }

  /** A large state is saved less often, so that snapshots cost a fixed share of what is appended. */
  #planNextSnapshot(size: number): void {
    this.#nextSnapshotOffset = this.head.offset + Math.max(LEAST_BYTES_BETWEEN_SNAPSHOTS, size / 4);
  }
}

/** Checkpoints are never deleted, so the ledger must grow by five times a checkpoint's size before the next. */
function stretchFrom({ offset }: Position, checkpointSize: number): OpenStretch {
  return { fromOffset: offset, dueOffset: offset + Math.max(LEAST_BYTES_BETWEEN_CHECKPOINTS, 5 * checkpointSize) };
}
