import { PlainReader } from "../../support/plain-reader.js";

/** One ledger as the oracle sees it: its bytes read plainly, and folded from the first commit with no cache. */
export class Replay {
  #file;
  #boot;
  #bytes;
  #reader;
  #state;
  /** By `seq`, the state after that commit, as JSON. */
  #saved;
  #byId;
  /** Outlasts repairs, which carry commits over. */
  #announced = new Set();

  constructor(
    private readonly machine,
    readonly kind,
    readonly directory,
    /** Called once for each commit, when it first counts. */
    private readonly onCommit,
  ) {
    this.path = `${directory}/ledger.jsonl`;
  }

  get entries() {
    return this.catchUp().entries;
  }

  get isDamaged() {
    return this.catchUp().damagedLine !== undefined;
  }

  get passedOver() {
    return this.catchUp().passedOver;
  }

  get state() {
    this.catchUp();
    return this.#state;
  }

  get size() {
    this.catchUp();
    return this.#bytes?.length ?? 0;
  }

  savedAt(seq) {
    this.catchUp();
    return this.#saved[seq];
  }

  save(state) {
    return JSON.stringify(this.kind.projection.save(state));
  }

  entryOf(id) {
    this.catchUp();
    return this.#byId.get(id);
  }

  /** The first of these commits that is not in the chain, or that a power loss at this instant could take. */
  firstAtRisk(ids) {
    this.catchUp();
    const durable = this.machine.medium.findDurable(this.path);
    // Until a repair's rename is synced, the old file may come back.
    const isSafe =
      durable === this.#file
        ? ({ end }) => end <= durable.synced
        : ({ commit }) => durable?.bytes.subarray(0, durable.synced).includes(`"id":"${commit.id}"`);
    return ids.find((id) => !this.#byId.has(id) || !isSafe(this.#byId.get(id)));
  }

  catchUp() {
    const { medium, processes } = this.machine;
    const file = medium.find(this.path);
    if (file !== this.#file || processes.boot !== this.#boot) this.#restart(file, processes.boot);
    if (file?.bytes === this.#bytes) return this.#reader;
    this.#bytes = file.bytes;
    const known = this.#reader.entries.length;
    for (const entry of this.#reader.read(file.bytes).entries.slice(known)) this.#apply(entry);
    return this.#reader;
  }

  #restart(file, boot) {
    [this.#file, this.#boot, this.#bytes] = [file, boot, undefined];
    [this.#reader, this.#byId] = [new PlainReader(), new Map()];
    this.#state = this.kind.projection.initial();
    this.#saved = [this.save(this.#state)];
  }

  #apply(entry) {
    const { commit } = entry;
    for (const event of commit.events) this.kind.projection.evolve(this.#state, event, commit);
    this.#saved.push(this.save(this.#state));
    this.#byId.set(commit.id, entry);
    if (!this.#announced.has(commit.id)) this.onCommit(commit);
    this.#announced.add(commit.id);
  }
}
