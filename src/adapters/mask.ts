import type { OpenFile } from "../store/disk.js";

const HIDDEN = "(hidden)";
/** An encoded form that is shorter than this could occur by chance. */
const SHORTEST_ENCODED = 8;
/** Output that stops this far into a secret was probably cut there. */
const SHORTEST_FRAGMENT = 4;

type Range = [start: number, end: number];

/** Hides secrets in what leaves this machine. It also truncates, since a secret that was cut in two would not be found. */
export class Mask {
  readonly #forms: Buffer[];
  /** A secret that touches a stretch of bytes lies within this many bytes of it. */
  readonly #margin: number;

  constructor(secrets: string[]) {
    this.#forms = [...new Set(secrets.flatMap(formsOf))].map((form) => Buffer.from(form));
    this.#margin = Math.max(0, ...this.#forms.map(({ length }) => length));
  }

  text(text: string): string {
    const bytes = Buffer.from(text);
    const ranges = this.#secretsIn(bytes);
    return ranges.length > 0 ? replaced(bytes, ranges, 0) : text;
  }

  /** The start of a longer text, which may stop in the middle of a secret. */
  excerpt(text: string): string {
    const bytes = Buffer.from(text);
    return replaced(bytes, [...this.#secretsIn(bytes), ...fragmentAt(this.#startOfUnfinishedSecret(bytes), bytes)], 0);
  }

  /** A JSON value, with its keys masked too. */
  data<Value>(value: Value): Value {
    const json = JSON.stringify(value, (_, item: unknown) => {
      if (typeof item === "string") return this.text(item);
      if (typeof item === "number") return this.text(String(item)) === String(item) ? item : HIDDEN;
      if (typeof item !== "object" || item === null || Array.isArray(item)) return item;
      return Object.fromEntries(Object.entries(item).map(([key, inner]) => [this.text(key), inner]));
    });
    return json === undefined ? value : JSON.parse(json);
  }

  /** The last bytes of a program's finished output, as text. */
  tail(file: OpenFile, mostBytes: number): string {
    const { size } = file.info();
    const offset = Math.max(0, size - mostBytes);
    const { bytes, start, ranges } = this.#readAround(file, offset, size - offset, size);
    return replaced(bytes, ranges, start);
  }

  /**
   * A stretch of a program's output in which every byte keeps its offset, so a secret is replaced by as many bytes.
   * Until the output has its `finalSize`, the stretch stops short of what may be the beginning of a secret.
   */
  read(file: OpenFile, offset: number, length: number, finalSize?: number): Buffer {
    const { bytes, start, ranges, undecidedFrom } = this.#readAround(file, offset, length, finalSize);
    for (const [from, to] of ranges) bytes.fill("*", from, to);
    return bytes.subarray(start, Math.min(start + length, finalSize === undefined ? undecidedFrom : bytes.length));
  }

  /** The stretch with its margins. `start` is where it begins in `bytes`. */
  #readAround(file: OpenFile, offset: number, length: number, finalSize: number | undefined) {
    const from = Math.max(0, offset - this.#margin);
    const to = Math.min(offset + length + this.#margin, finalSize ?? Number.POSITIVE_INFINITY);
    const bytes = file.read(from, to - from);
    const undecidedFrom = this.#startOfUnfinishedSecret(bytes);
    const fragment = to === finalSize ? fragmentAt(undecidedFrom, bytes) : [];
    return { bytes, start: offset - from, ranges: [...this.#secretsIn(bytes), ...fragment], undecidedFrom };
  }

  #secretsIn(bytes: Buffer): Range[] {
    const ranges: Range[] = [];
    for (const form of this.#forms) {
      for (let at = bytes.indexOf(form); at >= 0; at = bytes.indexOf(form, at + 1)) ranges.push([at, at + form.length]);
    }
    return ranges;
  }

  /** The offset of the longest suffix that is a prefix of a secret, or the length if there is none. */
  #startOfUnfinishedSecret(bytes: Buffer): number {
    let earliest = bytes.length;
    for (const form of this.#forms) {
      for (let at = Math.max(0, bytes.length - form.length + 1); at < earliest; at++) {
        if (bytes[at] === form[0] && form.compare(bytes, at, bytes.length, 0, bytes.length - at) === 0) earliest = at;
      }
    }
    return earliest;
  }
}

function fragmentAt(start: number, { length }: Buffer): Range[] {
  return length - start >= SHORTEST_FRAGMENT ? [[start, length]] : [];
}

/** The text from `start` on. Ranges that overlap become one mark. */
function replaced(bytes: Buffer, ranges: Range[], start: number): string {
  let text = "";
  let done = start;
  for (const [from, to] of ranges.sort(([a], [b]) => a - b)) {
    if (to <= done) continue;
    if (from >= done || text === "") text += bytes.toString("utf8", done, from) + HIDDEN;
    done = to;
  }
  return text + bytes.toString("utf8", done);
}

/** A secret as programs commonly print it. */
function formsOf(secret: string): string[] {
  const bytes = Buffer.from(secret);
  const inJson = (text: string) => JSON.stringify(text).slice(1, -1);
  const base64 = base64FormsOf(bytes);
  const encoded = [
    inJson(secret),
    // As in a tool's JSON output inside an agent's own.
    inJson(inJson(secret)),
    encodeURIComponent(bytes.toString()),
    bytes.toString("hex"),
    ...base64,
    ...base64.map((form) => form.replaceAll("+", "-").replaceAll("/", "_")),
  ];
  return [secret, ...encoded.filter(({ length }) => length >= SHORTEST_ENCODED)].filter(Boolean);
}

/** Base64 takes three bytes at a time, so a secret inside longer text has one of three forms. */
function base64FormsOf(bytes: Buffer): string[] {
  const forms = [0, 1, 2].map((shift) => {
    const shifted = Buffer.concat([Buffer.alloc(shift), bytes]);
    // The characters at either end depend on the neighbouring bytes.
    return shifted.toString("base64").slice(Math.ceil((shift * 4) / 3), Math.floor((shifted.length * 4) / 3));
  });
  // The `base64` command breaks its lines after 76 characters.
  return [...forms, ...(forms[0]?.match(/.{1,76}/g) ?? [])];
}
