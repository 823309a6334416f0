import { BEGINNING, type Link, type Position, reaches, readChain } from "./chain.js";
import type { Disk, OpenFile } from "./disk.js";
import { listSegments, Segment, SegmentFault } from "./index-segment.js";

/** Up to this many bytes of a ledger may have no index on disk. Each process indexes them in memory. */
const UNSAVED_BYTES = 16 * 1024;
const MOST_UNSAVED_ENTRIES = 250_000;

// An entry is 24 bits of a key's hash above the 40-bit offset of a commit, so sorting groups each key in ledger order.
const OFFSET_BITS = 40n;
const OFFSET_MASK = (1n << OFFSET_BITS) - 1n;

export interface IndexOptions<Event> {
  disk: Disk;
  ledgerPath: string;
  directory: string;
  keysOf(event: Event): string[];
}

/**
 * Finds the commits that may hold a key, without reading history. A disposable cache: whatever is missing or
 * corrupt is read from the ledger again. Segments are merged as they grow, so there are about log2(n) of them.
 */
export class KeyIndex<Event> {
  #segments: Segment[] = [];
  #recent: bigint[] = [];
  #indexed = BEGINNING;
  readonly #faulty = new Set<string>();

  constructor(private readonly options: IndexOptions<Event>) {}

  /** Offsets below `before`, newest first. Keys can share a hash, so the caller checks each commit. */
  *offsets(file: OpenFile, head: Position, key: string, before: number): Generator<number> {
    const low = entryOf(hashOf(key), 0n);
    let high = low + BigInt(before);
    for (;;) {
      this.update(file, head);
      try {
        const recent = this.#recent.filter((entry) => entry >= low && entry < high).reverse();
        const saved = this.#segments.filter(({ from }) => from < before).map((segment) => segment.between(low, high));
        for (const entries of [recent, ...saved.reverse()]) {
          for (high of entries) yield Number(high & OFFSET_MASK);
        }
        return;
      } catch (error) {
        this.#discard(error);
      }
    }
  }

  update(file: OpenFile, head: Position): void {
    while (this.#indexed.offset < head.offset) {
      try {
        this.#extend(file, head);
      } catch (error) {
        this.#discard(error);
      }
    }
  }

  #extend(file: OpenFile, head: Position): void {
    const { ledgerPath, keysOf } = this.options;
    const isSaveDue = () => head.offset - this.#saved.offset > UNSAVED_BYTES;
    if (isSaveDue()) this.#adoptSavedSegments(file);
    for (const link of readChain<Event>(file, ledgerPath, this.#indexed, head.offset)) {
      for (const entry of entriesOf(link, keysOf)) this.#recent.push(entry);
      this.#indexed = link.after;
      if (this.#recent.length >= MOST_UNSAVED_ENTRIES) this.#save();
    }
    if (this.#indexed.offset < head.offset) throw new RangeError(`${ledgerPath} changed while it was being read`);
    if (isSaveDue()) this.#save();
  }

  get #saved(): Position {
    return this.#segments.at(-1)?.to ?? BEGINNING;
  }

  /** Loads the longest chain of segments on disk, which other processes also extend, and removes the rest. */
  #adoptSavedSegments(file: OpenFile): void {
    const { disk, directory } = this.options;
    const found = listSegments(disk, directory).sort((a, b) => a.from - b.from || b.to.offset - a.to.offset);
    const chain: Segment[] = [];
    let end = BEGINNING;
    for (const segment of found) {
      const fits = reaches(file, segment.to);
      if (fits && segment.from === end.offset && !this.#faulty.has(segment.name)) {
        chain.push(segment);
        end = segment.to;
      } else if (!fits || segment.from < end.offset) {
        segment.remove();
      }
    }
    if (end.offset < this.#saved.offset) return;
    this.#segments = chain;
    this.#recent = this.#recent.filter((entry) => Number(entry & OFFSET_MASK) >= end.offset);
    if (end.offset > this.#indexed.offset) this.#indexed = end;
  }

  #save(): void {
    const kept = [...this.#segments];
    const merged: Segment[] = [];
    let count = this.#recent.length;
    for (let last = kept.at(-1); last && last.count <= 2 * count; last = kept.at(-1)) {
      merged.unshift(last);
      count += last.count;
      kept.pop();
    }
    const entries = new BigUint64Array(count);
    entries.set(this.#recent);
    let filled = this.#recent.length;
    for (const segment of merged) {
      segment.copyInto(entries, filled);
      filled += segment.count;
    }
    const { disk, directory } = this.options;
    const segment = Segment.write(disk, directory, kept.at(-1)?.to.offset ?? 0, this.#indexed, entries);
    if (segment.isSaved) {
      this.#faulty.delete(segment.name);
      for (const old of merged) old.remove();
    }
    this.#segments = [...kept, segment];
    this.#recent = [];
  }

  #discard(error: unknown): void {
    if (!(error instanceof SegmentFault)) throw error;
    error.segment.remove();
    this.#faulty.add(error.segment.name);
    this.#segments = [];
    this.#recent = [];
    this.#indexed = BEGINNING;
  }
}

export function entriesOf<Event>({ commit, start }: Link<Event>, keysOf: (event: Event) => string[]): bigint[] {
  const hashes = new Set<number>();
  for (const event of commit.events) for (const key of keysOf(event)) hashes.add(hashOf(key));
  const offset = BigInt(start);
  return [...hashes].map((hash) => entryOf(hash, offset));
}

function entryOf(hash: number, offset: bigint): bigint {
  return (BigInt(hash) << OFFSET_BITS) | offset;
}

/** FNV-1a, folded to 24 bits. */
function hashOf(key: string): number {
  let hash = 0x811c9dc5;
  for (let index = 0; index < key.length; index++) hash = Math.imul(hash ^ key.charCodeAt(index), 0x01000193);
  return ((hash >>> 24) ^ hash) & 0xffffff;
}
