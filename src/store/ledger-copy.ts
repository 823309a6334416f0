import type { Commit } from "../events/commit.js";
import { encodeCommit, NO_SUM, sumOfLine } from "./commit-line.js";
import type { Disk, OpenFile } from "./disk.js";

const BATCH_CHARACTERS = 256 * 1024;

/** Writes a new ledger file from its first line, for a repair or a fixture. Nobody else may be using the path. */
export class LedgerCopy {
  readonly #file: OpenFile;
  /** The `seq` and checksum of the last commit passed to `chain`. */
  head = { seq: 0, sum: NO_SUM };
  #batch = "";

  constructor(disk: Disk, path: string) {
    disk.remove(path);
    const file = disk.open(path, "create");
    if (!file) throw new RangeError(`The folder of ${path} is gone`);
    this.#file = file;
  }

  /** Appends a commit to the chain. Until a commit is left out, the copy matches the original byte for byte. */
  chain<Event>({ at, id, by, events, format }: Omit<Commit<Event>, "seq" | "prev" | "sum">): void {
    const seq = this.head.seq + 1;
    const line = encodeCommit({ seq, prev: this.head.sum, at, id, by, events, format });
    this.head = { seq, sum: sumOfLine(line) };
    this.write(line);
  }

  write(text: string): void {
    this.#batch += text;
    if (this.#batch.length >= BATCH_CHARACTERS) this.#flush();
  }

  sync(): void {
    this.#flush();
    this.#file.sync();
  }

  close(): void {
    this.#file.close();
  }

  #flush(): void {
    this.#file.append(Buffer.from(this.#batch));
    this.#batch = "";
  }
}
