import { StringDecoder } from "node:string_decoder";
import { JSON_LINE_LIMITS, parseObject } from "../adapters/json-lines.js";
import { isoTime } from "../events/commit.js";
import type { Job } from "../projections/job.js";
import { clip } from "../runtimes/output-text.js";
import type { Output, Protocol } from "../runtimes/program.js";
import { protocolOf } from "../runtimes/programs.js";
import type { FleetStore } from "../state/fleet-store.js";
import { type Disk, type OpenFile, withFile } from "../store/disk.js";
import { type Block, NEWLINE, readBlocks } from "../store/lines.js";

export type TimedOutput = Output & { at: string; bytes?: Buffer };

const TEXT_LIMITS = { readBytes: 64 * 1024, longestLine: 64 * 1024 };
const FIRST_LOOK_BACK_BYTES = 16 * 1024;
const LONGEST_LOOK_BACK_BYTES = 64 * 1024 * 1024;

/** Reads a job's output files from where it last stopped. The reader sets the pace, so memory stays bounded. */
export class OutputTail {
  readonly #streams: StreamTail[];

  /** With `inChunks`, plain output comes as it was written and not by lines, with its exact `bytes`. */
  constructor(store: FleetStore, { start }: Job, inChunks = false) {
    const { disk } = store.host;
    const folder = store.folderOf(start.jobId);
    this.#streams = [
      new StreamTail(disk, folder.stdout, "stdout", inChunks, protocolOf(start)),
      new StreamTail(disk, folder.stderr, "stderr", inChunks),
    ];
  }

  /** How far each file has been read. */
  get offsets(): number[] {
    return this.#streams.map(({ offset }) => offset);
  }

  set offsets(offsets: number[]) {
    for (const [index, stream] of this.#streams.entries()) stream.offset = offsets[index] ?? 0;
  }

  get unreadBytes(): number {
    return this.#streams.reduce((sum, { size, offset }) => sum + Math.max(0, size - offset), 0);
  }

  /** The next block of each file, or undefined if there is none yet. An unfinished line is read only if `ended`. */
  read(ended: boolean): TimedOutput[] | undefined {
    const blocks = this.#streams.map((stream) => stream.read(ended));
    return blocks.some(Boolean) ? blocks.flatMap((outputs) => outputs ?? []) : undefined;
  }

  /** The plain lines that have been begun and not ended. They stay unread. */
  unfinished(): Output[] {
    return this.#streams.flatMap((stream) => stream.unfinished() ?? []);
  }

  /** Moves to the end, and returns the last `count` entries. Each file supplies half, or more if the other has too few. */
  skipToEnd(
    count: number,
    ended: boolean,
    wanted: (output: Output) => boolean = () => true,
    mostBytes = LONGEST_LOOK_BACK_BYTES,
  ): TimedOutput[] {
    const [stdout = [], stderr = []] = this.#streams.map((stream) => stream.skipToEnd(count, ended, wanted, mostBytes));
    const first = lastOf(stdout, Math.max(Math.floor(count / 2), count - stderr.length));
    return [...first, ...lastOf(stderr, count - first.length)];
  }
}

const lastOf = <Item>(items: Item[], count: number) => items.slice(Math.max(0, items.length - count));

class StreamTail {
  offset = 0;
  #decoder = new StringDecoder();

  constructor(
    private readonly disk: Disk,
    private readonly path: string,
    private readonly type: "stdout" | "stderr",
    private readonly inChunks: boolean,
    private readonly protocol?: Protocol,
  ) {}

  get size(): number {
    return this.disk.stat(this.path)?.size ?? 0;
  }

  read(ended: boolean): TimedOutput[] | undefined {
    const { size } = this;
    return size > this.offset ? withFile(this.disk, this.path, (file) => this.#next(file, size, ended)) : undefined;
  }

  unfinished(): Output | undefined {
    if (this.protocol || this.size <= this.offset) return undefined;
    const bytes = withFile(this.disk, this.path, (file) => file.read(this.offset, TEXT_LIMITS.longestLine));
    // A decoder holds back half a character.
    const [text] = bytes ? new StringDecoder().write(bytes).split("\n", 1) : [];
    return text ? { type: this.type, text } : undefined;
  }

  skipToEnd(count: number, ended: boolean, wanted: (output: Output) => boolean, mostBytes: number): TimedOutput[] {
    const { size } = this;
    const lookBack = (file: OpenFile, bytes: number): TimedOutput[] => {
      const start = Math.max(0, size - bytes);
      // Reading begins at a line's start, unless the last line is longer than the look back.
      this.offset = start && start + file.read(start, FIRST_LOOK_BACK_BYTES / 2).indexOf(NEWLINE) + 1;
      this.#decoder = new StringDecoder();
      let kept: TimedOutput[] = [];
      for (let next = this.#next(file, size, ended); next; next = this.#next(file, size, ended)) {
        kept = [...kept, ...next.filter(wanted)].slice(-count - 1);
      }
      const isEnough = count === 0 || kept.length > count || start === 0 || bytes >= mostBytes;
      return isEnough ? lastOf(kept, count) : lookBack(file, bytes * 8);
    };
    return (size > 0 && withFile(this.disk, this.path, (file) => lookBack(file, FIRST_LOOK_BACK_BYTES))) || [];
  }

  #next(file: OpenFile, size: number, ended: boolean): TimedOutput[] | undefined {
    if (this.inChunks && !this.protocol) {
      const bytes = file.read(this.offset, TEXT_LIMITS.readBytes);
      this.offset += bytes.length;
      return [{ type: this.type, text: this.#decoder.write(bytes), bytes, at: isoTime(file.info().modifiedMs) }];
    }
    const [block] = readBlocks(file, this.offset, size, this.protocol ? JSON_LINE_LIMITS : TEXT_LIMITS);
    if (!block?.bytes.length || (block.kind === "unfinished" && !ended)) return undefined;
    this.offset = block.end;
    const writtenAt = isoTime(file.info().modifiedMs);
    const outputs = this.#outputsOf(block);
    for (const output of outputs) output.at ??= writtenAt;
    return outputs as TimedOutput[];
  }

  #outputsOf({ bytes, kind }: Block): Output[] {
    const { protocol, type } = this;
    if (protocol && kind === "overlong") return [{ type: "system", text: "(A line over 16 MB is left out)\n" }];
    const text = kind === "unfinished" ? this.#decoder.end(bytes) : this.#decoder.write(bytes);
    const lines = text.match(/[^\n]*\n|[^\n]+/g) ?? [];
    if (!protocol) return lines.map((text) => ({ type, text }));
    return lines.flatMap((line) => {
      const record = parseObject(line);
      return record ? protocol.outputsOf(record) : { type, text: `${clip(line.trimEnd())}\n` };
    });
  }
}
