import { commonKey, fleetKey } from "../../projections/keys.js";
import type { Search } from "../../store/ledger.js";
import { merge } from "../../store/merge.js";
import {
  type AnyLedger,
  type Entry,
  eachLedger,
  entryOf,
  isEarlier,
  type LedgerName,
  type Ledgers,
} from "../ledgers.js";

type EntryOf<Name extends LedgerName> = Extract<Entry, { ledger: Name }>;
export type FleetEntry = EntryOf<"fleet">;

export const SUBJECT_KINDS = ["job", "lease", "event", "schedule"] as const;

export interface Explanation {
  kind: (typeof SUBJECT_KINDS)[number];
  id: string;
  /** The subject's status and the reasons for it, in sentences. */
  summary: string[];
  /** The events that led there, oldest first. */
  causes: Entry[];
}

/** Keeps a lease that is renewed for weeks from crowding out an explanation's other events. */
const MOST_LEASE_EVENTS = 6;

/** Gathers the events of one explanation from all the ledgers. Each is found through an index, and kept once. */
export class Causes {
  readonly #kept = new Map<string, Entry>();

  constructor(readonly ledgers: Ledgers) {
    for (const [, ledger] of eachLedger(ledgers)) ledger.read();
  }

  /** Newest first, unless asked otherwise. */
  *find<Name extends LedgerName>(name: Name, key: string | string[], search?: Search): Generator<EntryOf<Name>> {
    const ledger = this.ledgers[name]?.ledger as AnyLedger | undefined;
    for (const found of ledger?.find(key, search) ?? []) yield entryOf(name, found) as EntryOf<Name>;
  }

  add<Kept extends Entry>(entries: Iterable<Kept>): Kept[] {
    const all = [...entries];
    for (const entry of all) this.#kept.set(`${entry.ledger} ${entry.commit.seq} ${indexOf(entry)}`, entry);
    return all;
  }

  /** Adds the lease's first and latest events, oldest first, and the lease that replaced it if it was stolen. */
  addLease(leaseId: string): EntryOf<"claims">[] {
    const key = commonKey.lease(leaseId);
    const last = this.find("claims", key).take(MOST_LEASE_EVENTS).toArray().reverse();
    const own =
      last[0]?.event.type === "lease.claimed"
        ? last
        : [...this.find("claims", key, { oldestFirst: true }).take(1), ...last];
    const end = own.at(-1);
    if (end?.event.type === "lease.released" && end.event.reason === "stolen") {
      this.add(end.commit.events.filter(({ type }) => type === "lease.claimed").map((event) => ({ ...end, event })));
    }
    return this.add(own);
  }

  /** Oldest first. */
  addJob(jobId: string): FleetEntry[] {
    return this.add(this.find("fleet", fleetKey.job(jobId), { oldestFirst: true }));
  }

  /** What a skipped occurrence waited for. */
  addObstacles({ event }: FleetEntry): void {
    if (event.type !== "schedule.skipped") return;
    if (event.blocker) this.addLease(event.blocker.leaseId);
    for (const jobId of event.running ?? []) {
      this.add(
        [...this.find("fleet", fleetKey.job(jobId))].filter(
          ({ event: { type } }) => type === "job.started" || type === "job.ended",
        ),
      );
    }
  }

  inOrder(): Entry[] {
    const sorted = [...this.#kept.values()].sort((a, b) => a.commit.seq - b.commit.seq || indexOf(a) - indexOf(b));
    const each = eachLedger(this.ledgers).map(([name]) => sorted.filter(({ ledger }) => ledger === name));
    return [...merge(each, isEarlier)];
  }
}

function indexOf({ commit, event }: Entry): number {
  return (commit.events as unknown[]).indexOf(event);
}
