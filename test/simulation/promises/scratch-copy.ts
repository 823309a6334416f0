import { Ledger } from "../../../src/store/ledger.js";
import { diskOn, FAULTLESS } from "../machine/disk.js";
import { Medium } from "../machine/medium.js";
import { garbled } from "../machine/power-loss.js";

/** A copy of a ledger and its caches for fresh readers, who would otherwise mend the machine's own caches. */
export class ScratchCopy {
  /** By path, the bytes that the last reader has read. */
  bytesRead = new Map();
  #medium = new Medium();

  /** `caches` is "present", "deleted" or "corrupted". */
  constructor(
    original,
    private readonly replay,
    caches,
    random,
  ) {
    const copyOf = (node, spoil) => {
      if (!node.entries) return this.#medium.newFile(spoil(node.bytes));
      const entries = new Map(Array.from(node.entries, ([name, child]) => [name, copyOf(child, spoil)]));
      return { ...node, entries };
    };
    const corrupt = (bytes) => (random.chance(0.7) ? garbled(bytes, 0, random) : bytes);
    const intact = (bytes) => bytes;
    const { entries } = this.#medium.makeDirectories(replay.directory);
    const cache = caches !== "deleted" && original.find(`${replay.directory}/cache`);
    entries.set("ledger.jsonl", copyOf(original.find(replay.path), intact));
    if (cache) entries.set("cache", copyOf(cache, caches === "corrupted" ? corrupt : intact));
  }

  newReader() {
    const { kind, path } = this.replay;
    this.bytesRead = new Map();
    const onRead = (file, length) => this.bytesRead.set(file, (this.bytesRead.get(file) ?? 0) + length);
    return new Ledger(kind, { path, disk: diskOn(this.#medium, { ...FAULTLESS, onRead }) });
  }
}
