import { join } from "node:path";
import { bestEffort, storeCache } from "./cache-file.js";
import type { Position } from "./chain.js";
import { checksum } from "./commit-line.js";
import { type Disk, withFile } from "./disk.js";

const PAGE_BYTES = 4096;
const SUM_BYTES = 16;
const ENTRY_BYTES = 8;
const PAGE_ENTRIES = (PAGE_BYTES - SUM_BYTES) / ENTRY_BYTES;
const FILE_NAME = /^(\d+)-(\d+)-(\d+)-(\d+)-([0-9a-f]+)-(\d+)$/;

/** A segment's file is gone or corrupt. */
export class SegmentFault extends Error {
  constructor(readonly segment: Segment) {
    super(`The index segment ${segment.name} cannot be read`);
  }
}

/**
 * The sorted index entries for one stretch of a ledger. Its file never changes and its name says what it covers,
 * so processes share segments with no lock and no manifest. Each page is checked as it is read.
 */
export class Segment {
  readonly name: string;
  readonly #pages = new Map<number, BigUint64Array>();
  /** Set only where the file could not be written. */
  #unsaved: BigUint64Array | undefined;

  private constructor(
    private readonly disk: Disk,
    private readonly directory: string,
    readonly from: number,
    readonly to: Position,
    readonly count: number,
  ) {
    this.name = [from, to.offset, to.seq, to.line, to.sum, count].join("-");
  }

  static named(disk: Disk, directory: string, name: string): Segment | undefined {
    const [, from, offset, seq, line, sum, count] = FILE_NAME.exec(name) ?? [];
    if (sum === undefined) return undefined;
    const to = { offset: Number(offset), seq: Number(seq), line: Number(line), sum };
    return new Segment(disk, directory, Number(from), to, Number(count));
  }

  static write(disk: Disk, directory: string, from: number, to: Position, entries: BigUint64Array): Segment {
    const segment = new Segment(disk, directory, from, to, entries.length);
    entries.sort();
    const parts: Uint8Array[] = [];
    for (let page = 0; page * PAGE_ENTRIES < entries.length; page++) {
      const { buffer, byteOffset, byteLength } = entries.subarray(page * PAGE_ENTRIES, (page + 1) * PAGE_ENTRIES);
      const bytes = new Uint8Array(buffer, byteOffset, byteLength);
      parts.push(Buffer.from(segment.#sumOf(page, bytes)), bytes);
    }
    if (!storeCache(disk, segment.#path, Buffer.concat(parts))) segment.#unsaved = entries;
    return segment;
  }

  get isSaved(): boolean {
    return this.#unsaved === undefined;
  }

  /** The entries from `low` up to but not including `high`, largest first. */
  *between(low: bigint, high: bigint): Generator<bigint> {
    let start = 0;
    let end = this.count;
    while (start < end) {
      const middle = (start + end) >>> 1;
      if (this.#entry(middle) < high) start = middle + 1;
      else end = middle;
    }
    for (let index = start - 1; index >= 0 && this.#entry(index) >= low; index--) yield this.#entry(index);
  }

  copyInto(target: BigUint64Array, at: number): void {
    for (let page = 0; page * PAGE_ENTRIES < this.count; page++) target.set(this.#read(page), at + page * PAGE_ENTRIES);
  }

  sum(): bigint {
    let sum = 0n;
    for (let page = 0; page * PAGE_ENTRIES < this.count; page++) for (const entry of this.#read(page)) sum += entry;
    return sum;
  }

  remove(): void {
    bestEffort(() => this.disk.remove(this.#path));
  }

  get #path(): string {
    return join(this.directory, this.name);
  }

  #entry(index: number): bigint {
    const page = Math.floor(index / PAGE_ENTRIES);
    const entries = this.#pages.get(page) ?? this.#read(page);
    this.#pages.set(page, entries);
    return entries[index % PAGE_ENTRIES] as bigint;
  }

  #read(page: number): BigUint64Array {
    if (this.#unsaved) return this.#unsaved.subarray(page * PAGE_ENTRIES, (page + 1) * PAGE_ENTRIES);
    const stored = bestEffort(() =>
      withFile(this.disk, this.#path, (file) => file.read(page * PAGE_BYTES, PAGE_BYTES)),
    );
    const bytes = new Uint8Array(stored?.subarray(SUM_BYTES) ?? []);
    if (stored?.toString("latin1", 0, SUM_BYTES) !== this.#sumOf(page, bytes)) throw new SegmentFault(this);
    return new BigUint64Array(bytes.buffer);
  }

  #sumOf(page: number, bytes: Uint8Array): string {
    return checksum(`${this.name}/${page}/${checksum(bytes)}`);
  }
}

export function listSegments(disk: Disk, directory: string): Segment[] {
  return (bestEffort(() => disk.list(directory)) ?? []).flatMap((name) => Segment.named(disk, directory, name) ?? []);
}
