import { bestEffort, storeCache } from "../store/cache-file.js";
import { checksum } from "../store/commit-line.js";
import type { Disk } from "../store/disk.js";
import { NEWLINE } from "../store/lines.js";
import type { Environment } from "./home.js";

// A file of the config cache is a checksum and the names of some variables, and then lines of JSON. The variables' values
// are cut out of the lines, and put back from the environment when they are read. The checksum covers the lines,
// the values and a key. So damage, another value and another key all give the same result: nothing is read.

const LARGEST_FILE_CHARACTERS = 64_000_000;
/** Cutting takes one pass over the text for each variable. */
const MOST_CHARACTERS_SEARCHED = 2_000_000_000;
/** A gap is a variable's number between two of these. Its digits are control characters too, so no value in JSON can match one. */
const GAP = "\0";
const gapFor = (index: number) => String(index).replace(/\d/g, (digit) => String.fromCharCode(16 + Number(digit)));

export interface Lines {
  count: number;
  at(index: number): string;
}

export class CacheFile {
  /** `key` stands for everything else that the content depends on. */
  constructor(
    private readonly disk: Disk,
    private readonly path: string,
    private readonly key: string,
    private readonly env: Environment = {},
  ) {}

  /** Each line is decoded when it is asked for, since most commands need only the first. */
  read(): Lines | undefined {
    const content = bestEffort(() => this.disk.readFile(this.path)) ?? Buffer.alloc(0);
    const headEnd = content.indexOf(NEWLINE);
    if (headEnd < 0) return undefined;
    const [sum, ...variables] = content.toString("utf8", 0, headEnd).split(" ");
    const body = content.subarray(headEnd + 1);
    if (sum !== this.#checksum(body, variables)) return undefined;
    const values = new Map(this.#valuesOf(variables).map((value, index) => [gapFor(index), value]));
    const ends = [-1];
    for (let end = body.indexOf(NEWLINE); end >= 0; end = body.indexOf(NEWLINE, end + 1)) ends.push(end);
    return {
      count: ends.length,
      at(index) {
        const parts = body.toString("utf8", (ends[index] ?? 0) + 1, ends[index + 1]).split(GAP);
        return parts.map((part, place) => (place % 2 ? values.get(part) : part)).join("");
      },
    };
  }

  /** Writes nothing if the text is too large, as when a huge value is repeated in every agent. */
  write(lines: Iterable<string>, variables: string[] = []): void {
    const values = [...this.#valuesOf(variables).entries()].filter(([, value]) => value);
    const text = joinUpTo(lines, Math.min(LARGEST_FILE_CHARACTERS, MOST_CHARACTERS_SEARCHED / values.length));
    if (text === undefined) return;
    // Longest first, since one value may be part of another.
    const body = values
      .sort(([, a], [, b]) => b.length - a.length)
      .reduce((rest, [index, value]) => rest.replaceAll(value, GAP + gapFor(index) + GAP), text);
    const bytes = Buffer.from(body);
    const head = `${[this.#checksum(bytes, variables), ...variables].join(" ")}\n`;
    storeCache(this.disk, this.path, Buffer.concat([Buffer.from(head), bytes]));
  }

  /** The variables' values, escaped as they are in JSON. */
  #valuesOf(variables: string[]): string[] {
    return variables.map((name) => JSON.stringify(this.#variable(name) ?? "").slice(1, -1));
  }

  #checksum(body: Buffer, variables: string[]): string {
    return checksum(JSON.stringify([checksum(body), this.key, variables.map((name) => [name, this.#variable(name)])]));
  }

  #variable(name: string): string | undefined {
    return Object.hasOwn(this.env, name) ? this.env[name] : undefined;
  }
}

function joinUpTo(lines: Iterable<string>, most: number): string | undefined {
  const taken: string[] = [];
  let size = 0;
  for (const line of lines) {
    size += line.length;
    if (size > most) return undefined;
    taken.push(line);
  }
  return taken.join("\n");
}
