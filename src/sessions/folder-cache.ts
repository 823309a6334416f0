import { join } from "node:path";
import { isCurrent, summarize, type TranscriptSummary } from "../adapters/transcripts/summary.js";
import { entryIn } from "../projections/entry.js";
import { fleetKey } from "../projections/keys.js";
import { type SessionFacts, sessionIdOf } from "../projections/session.js";
import type { FleetStore } from "../state/fleet-store.js";
import { sessionFacts } from "../state/session-facts.js";
import { bestEffort, loadJsonCache, storeJsonCache } from "../store/cache-file.js";
import { BEGINNING, type Position } from "../store/chain.js";
import { checksum } from "../store/commit-line.js";
import { type FileInfo, withFile } from "../store/disk.js";

export interface SessionEntry {
  summary?: TranscriptSummary;
  facts?: SessionFacts;
}

interface Saved {
  /** The ledger position that the cached facts reflect. */
  head: Position;
  entries: [string, SessionEntry][];
}

const SMALL_TRANSCRIPT_BYTES = 1024 * 1024;

/** The session cache of one transcript folder: each transcript's summary, and the fold of its events. Disposable. */
export class FolderCache {
  readonly #path: string;
  #entries = new Map<string, SessionEntry>();
  #head = BEGINNING;
  #isLoaded = false;
  #hasChanged = false;

  constructor(
    private readonly store: FleetStore,
    readonly folder: string,
  ) {
    this.#path = join(store.stateDir, "cache", `sessions-v2-${checksum(folder)}`);
  }

  /** Loads the saved cache. Callers skip this for one small transcript, which is quicker to read itself. */
  load(): void {
    if (this.#isLoaded) return;
    this.#isLoaded = true;
    const saved = loadJsonCache<Saved>(this.store.host.disk, this.#path)?.value;
    if (!saved) return;
    this.#entries = new Map(saved.entries);
    this.#head = saved.head;
    this.catchUp();
  }

  /** Forgets the facts that the ledger has since changed. */
  catchUp(): void {
    const { ledger } = this.store;
    ledger.read();
    if (ledger.head.sum === this.#head.sum) return;
    // With more new events than cached sessions, it is cheaper to drop all the facts.
    let eventsLeft = ledger.has(this.#head) ? this.#entries.size : -1;
    for (const { event, commit } of eventsLeft > 0 ? ledger.find(fleetKey.session()) : []) {
      if (commit.seq <= this.#head.seq || --eventsLeft < 0) break;
      const entry = this.#entries.get(sessionIdOf(event) ?? "");
      if (entry) entry.facts = undefined;
    }
    if (eventsLeft < 0) for (const entry of this.#entries.values()) entry.facts = undefined;
    this.#head = ledger.head;
  }

  /** Undefined if the transcript cannot be read. */
  summaryOf(sessionId: string, info: FileInfo): TranscriptSummary | undefined {
    if (info.size > SMALL_TRANSCRIPT_BYTES) this.load();
    const entry = this.#entryOf(sessionId);
    if (entry.summary && isCurrent(entry.summary, info)) return entry.summary;
    const path = `${this.folder}/${sessionId}.jsonl`;
    entry.summary = bestEffort(() => withFile(this.store.host.disk, path, (file) => summarize(file, entry.summary)));
    this.#hasChanged ||= entry.summary !== undefined;
    return entry.summary;
  }

  factsOf(sessionId: string): SessionFacts {
    const entry = this.#entryOf(sessionId);
    if (entry.facts) return entry.facts;
    entry.facts = sessionFacts(this.store, sessionId);
    this.#hasChanged = true;
    return entry.facts;
  }

  /** Makes each transcript be read again. */
  forgetSummaries(): void {
    this.load();
    for (const entry of this.#entries.values()) entry.summary = undefined;
  }

  /** Drops the entries of transcripts that are gone. */
  keepOnly(present: { sessionId: string }[]): void {
    if (!this.#hasChanged && this.#entries.size <= present.length) return;
    const ids = new Set(present.map(({ sessionId }) => sessionId));
    for (const id of this.#entries.keys()) if (!ids.has(id)) this.#entries.delete(id);
    this.#hasChanged = true;
  }

  /** Does nothing unless the cache was loaded, since it would overwrite what other processes saved. */
  save(): void {
    if (!this.#isLoaded || !this.#hasChanged) return;
    const saved: Saved = { head: this.#head, entries: [...this.#entries] };
    storeJsonCache(this.store.host.disk, this.#path, saved);
    this.#hasChanged = false;
  }

  #entryOf(sessionId: string): SessionEntry {
    return entryIn(this.#entries, sessionId, () => ({}));
  }
}
