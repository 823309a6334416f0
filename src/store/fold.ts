import { join } from "node:path";
import { LedgerDamagedError, LedgerTooNewError } from "../errors/ledger.js";
import type { Projection } from "../projections/projection.js";
import { loadJsonCache, storeJsonCache } from "./cache-file.js";
import { BEGINNING, type Link, type Position, reaches } from "./chain.js";
import type { Disk, OpenFile } from "./disk.js";

export interface EventSchema {
  parse(event: unknown): unknown;
}

/** All that the store knows of one kind of ledger. */
export interface LedgerKind<State, Event extends { type: string }> {
  /** The newest format that this program reads, and the one that it writes. */
  format: number;
  eventTypes: ReadonlySet<string>;
  /** Events are checked against it before they are written. On reading, the checksum vouches for them. */
  loadSchema(): Promise<EventSchema>;
  projection: Projection<State, Event>;
  keysVersion: number;
  keysOf(event: Event): string[];
}

interface Snapshot {
  head: Position;
  format: number;
  state: unknown;
}

const LEAST_BYTES_BETWEEN_SNAPSHOTS = 16 * 1024;

/** A projection's state as of a position, with the snapshot that saves the next process from reading that far. */
export class Fold<State, Event extends { type: string }> {
  state: State;
  head = BEGINNING;
  format = 0;
  #nextSnapshotOffset = LEAST_BYTES_BETWEEN_SNAPSHOTS;
  readonly #snapshotPath: string;

  constructor(
    private readonly kind: LedgerKind<State, Event>,
    private readonly disk: Disk,
    private readonly ledgerPath: string,
    cacheDirectory: string,
  ) {
    this.state = kind.projection.initial();
    this.#snapshotPath = join(cacheDirectory, `snapshot-v${kind.projection.version}`);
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

  /** Starts from the snapshot, if there is a sound one that belongs to this file. */
  restore(file: OpenFile): void {
    const cached = loadJsonCache<Snapshot>(this.disk, this.#snapshotPath);
    if (!cached || cached.value.format > this.kind.format || !reaches(file, cached.value.head)) return;
    this.state = this.kind.projection.restore(cached.value.state);
    this.head = cached.value.head;
    this.format = cached.value.format;
    this.#planNextSnapshot(cached.size);
  }

  get isSnapshotDue(): boolean {
    return this.head.offset >= this.#nextSnapshotOffset;
  }

  saveSnapshot(): void {
    const snapshot: Snapshot = { head: this.head, format: this.format, state: this.kind.projection.save(this.state) };
    this.#planNextSnapshot(storeJsonCache(this.disk, this.#snapshotPath, snapshot));
  }

  /** A large state is saved less often, so that snapshots cost a fixed share of what is appended. */
  #planNextSnapshot(size: number): void {
    this.#nextSnapshotOffset = this.head.offset + Math.max(LEAST_BYTES_BETWEEN_SNAPSHOTS, size / 4);
  }
}
