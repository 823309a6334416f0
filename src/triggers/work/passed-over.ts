import { join } from "node:path";
import type { GitHubSource } from "../../config/work-source.js";
import { isoTime } from "../../events/commit.js";
import { lastOfItem } from "../../jobs/item-history.js";
import type { FleetStore } from "../../state/fleet-store.js";
import { loadJsonCache, storeJsonCache } from "../../store/cache-file.js";
import { checksum } from "../../store/commit-line.js";

/** An issue that has the ready label and was not taken, since nobody trusted wrote or approved its text. */
export interface PassedOver {
  itemId: string;
  agent: string;
  title: string;
  reason: string;
  /** When GitHub was last asked about it. */
  at: string;
}

interface Entry extends PassedOver {
  number: number;
  /** A checksum of the source settings that the issue was judged by. */
  source: string;
  updatedAt: string;
}

type Issue = { id: string; externalId: string; title: string; updatedAt: string };

export const HOW_TO_APPROVE =
  "To approve an issue, someone with write access reads it, removes the ready label and sets it again";

/** Refusals expire, since an issue's author can be given access without any change to the issue. */
const ASK_AGAIN_MS = 3_600_000;
/** Entries this old are dropped, since their source has probably been removed from the config. */
const FORGET_MS = 7 * 86_400_000;
const MOST_NAMED = 3;

/**
 * The issues that one pass through a source refuses. They are cached for `herdbook items`, and so that unchanged issues
 * cost no requests. Only refusals are cached, so a stale entry can delay an issue but never approve one.
 */
export class Refusals {
  readonly #source: string;
  readonly #earlier: Map<string, Entry>;
  readonly #found: Entry[] = [];
  /** Issues come oldest first, so this pass knows nothing of those with a higher number. */
  #reached = 0;

  constructor(
    private readonly store: FleetStore,
    private readonly agent: string,
    { apiUrl, repo, labels, excluded, trust }: GitHubSource,
  ) {
    this.#source = checksum(JSON.stringify([apiUrl, repo, labels, excluded, trust]));
    const own = entriesOf(store, agent).filter(({ source }) => source === this.#source);
    this.#earlier = new Map(own.map((entry) => [entry.itemId, entry]));
  }

  /** Refuses the issue again, and returns true, if it was refused recently and has not changed since. */
  repeat({ id, updatedAt }: Issue): boolean {
    const entry = this.#earlier.get(id);
    const isCurrent = entry?.updatedAt === updatedAt && entry && ageMs(this.store, entry) < ASK_AGAIN_MS;
    if (isCurrent) this.#found.push(entry);
    return Boolean(isCurrent);
  }

  /** With no reason, the issue was not refused. */
  record({ id: itemId, externalId, title, updatedAt }: Issue, reason?: string): void {
    const [number, at] = [Number(externalId), isoTime(this.store.host.clock.now())];
    this.#reached = Math.max(this.#reached, number);
    if (reason)
      this.#found.push({ itemId, agent: this.agent, title, reason, at, number, source: this.#source, updatedAt });
  }

  save(isWholeList: boolean): void {
    const found = new Set(this.#found.map(({ itemId }) => itemId));
    const before = entriesOf(this.store, this.agent);
    const untouched = before.filter(
      ({ itemId, source, number }) =>
        !found.has(itemId) && (source !== this.#source || (!isWholeList && number > this.#reached)),
    );
    const after = [...untouched, ...this.#found];
    if (JSON.stringify(after) !== JSON.stringify(before))
      storeJsonCache(this.store.host.disk, join(folderOf(this.store), this.agent), after);
  }

  /** It goes into the ledger, so it has no title or other text from an issue. */
  get summary(): string | undefined {
    if (this.#found.length === 0) return undefined;
    const named = this.#found.slice(0, MOST_NAMED).map(({ number, reason }) => `#${number} (${reason})`);
    const more = this.#found.length - named.length;
    const rest = more > 0 ? ` and ${more} more, which \`herdbook items\` lists` : "";
    return `it passed over ${named.join(", ")}${rest}. ${HOW_TO_APPROVE}`;
  }
}

/** The issues refused when each agent's sources were last polled, except those that a job has claimed since. */
export function listPassedOver(store: FleetStore, only?: string): PassedOver[] {
  const { agents } = store.ledger.read();
  return store.host.disk
    .list(folderOf(store))
    .filter((agent) => agents.has(agent) && agent === (only ?? agent))
    .flatMap((agent) => entriesOf(store, agent))
    .filter(({ itemId, at }) => (lastOfItem(store, itemId)?.commit.at ?? "") <= at)
    .map(({ itemId, agent, title, reason, at }) => ({ itemId, agent, title, reason, at }));
}

function entriesOf(store: FleetStore, agent: string): Entry[] {
  const entries = loadJsonCache<Entry[]>(store.host.disk, join(folderOf(store), agent))?.value ?? [];
  return entries.filter((entry) => ageMs(store, entry) < FORGET_MS);
}

function ageMs({ host }: FleetStore, { at }: Entry): number {
  return Math.abs(host.clock.now() - Date.parse(at));
}

function folderOf({ stateDir }: FleetStore): string {
  return join(stateDir, "sources", "passed-over");
}
