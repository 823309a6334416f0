import { recordedJob } from "../../fleet/jobs/history.js";
import { commonKey, dispatchKeysOf } from "../../projections/keys.js";
import { Alarm } from "../../store/alarm.js";
import type { Link, Position } from "../../store/chain.js";
import type { Stretch } from "../../store/checkpoints.js";
import type { Found } from "../../store/ledger.js";
import { merge } from "../../store/merge.js";
import {
  type AnyEvent,
  type AnyLedger,
  type Entry,
  eachLedger,
  entryOf,
  type LedgerName,
  type Ledgers,
} from "../ledgers.js";

/** An event must meet every condition that is given. */
export interface TimelineQuery {
  job?: string;
  eventId?: string;
  agent?: string;
  owner?: string;
  /** At or under any of these folders. */
  workspaces?: string[];
  types?: string[];
  sinceMs?: number;
  untilMs?: number;
}

const FOLLOW_IDLE_MS = 3_600_000;
const MOST_REMEMBERED_DELIVERIES = 10_000;

/** The events of all three ledgers as of the moment it is made, by time. Each ledger's own order is always kept. */
export class Timeline {
  readonly #sources: { name: LedgerName; ledger: AnyLedger; head: Position }[];
  /** For each condition, the keys that meet it. The narrowest comes first, and is looked up in the index. */
  readonly #conditions: string[][];
  readonly #deliveryKeys = new Map<string, string[]>();

  constructor(
    private readonly ledgers: Ledgers,
    private readonly query: TimelineQuery,
  ) {
    const { job, eventId, agent, owner, workspaces, types } = query;
    const one = (value: string | undefined, key: (value: string) => string) =>
      value === undefined ? [] : [key(value)];
    this.#conditions = [
      one(job, commonKey.job),
      one(eventId, commonKey.delivery),
      one(agent, commonKey.agent),
      one(owner, commonKey.owner),
      workspaces?.map(commonKey.place) ?? [],
      types?.map(commonKey.type) ?? [],
    ].filter((keys) => keys.length > 0);
    this.#sources = eachLedger(ledgers).map(([name, ledger]) => {
      ledger.read();
      return { name, ledger, head: ledger.head };
    });
  }

  oldestFirst(): Iterable<Entry> {
    const each = this.#sources.map(({ name, ledger }) =>
      this.#matching(name, ledger, this.#search(name, ledger, true)),
    );
    return merge(each, isEarlier);
  }

  newestFirst(): Iterable<Entry> {
    const each = this.#sources.map(({ name, ledger }) =>
      this.#matching(name, ledger, this.#search(name, ledger, false)),
    );
    return merge(each.reverse(), (a, b) => isEarlier(b, a));
  }

  /** By ledger, the `seq` after which `follow` goes on. */
  get seqs(): Partial<Record<LedgerName, number>> {
    return Object.fromEntries(this.#sources.map(({ name, head }) => [name, head.seq]));
  }

  /** Makes `follow` begin after these commits. */
  resumeAfter(seqs: Partial<Record<LedgerName, number>>): void {
    for (const source of this.#sources) source.head = source.ledger.positionAfter(seqs[source.name] ?? source.head.seq);
  }

  /** What is committed from then on, in batches, until the signal. */
  async *follow(signal?: AbortSignal): AsyncGenerator<Iterable<Entry>> {
    const alarm = new Alarm(this.ledgers.host.clock);
    signal?.addEventListener("abort", alarm.ring);
    const unfollow = this.#sources.map(({ ledger }) => ledger.follow(alarm.ring));
    try {
      for (; !signal?.aborted; await alarm.sleep(FOLLOW_IDLE_MS)) {
        // The claims ledger is read last, so that no job is seen without the lease that came before it.
        const each = this.#sources.toReversed().map((source) => {
          const { name, ledger, head } = source;
          ledger.read();
          source.head = ledger.head;
          return this.#matching(name, ledger, eventsOf(ledger.commitsAfter(head, source.head)));
        });
        yield merge(each.reverse(), isEarlier);
      }
    } finally {
      for (const stop of unfollow) stop();
    }
  }

  *#search(name: LedgerName, ledger: AnyLedger, oldestFirst: boolean): Generator<Found<AnyEvent>> {
    const stretches = this.#stretchesOf(ledger);
    const [first, last] = [stretches[0], stretches.at(-1)];
    if (!first || !last) return;
    const keys = this.#keysFor(name, ledger);
    if (oldestFirst && !keys) for (const { from, to } of stretches) yield* eventsOf(ledger.commitsAfter(from, to));
    else yield* ledger.find(keys ?? commonKey.all, { from: first.from.offset, before: last.to.offset, oldestFirst });
  }

  #stretchesOf(ledger: AnyLedger): Pick<Stretch, "from" | "to">[] {
    const { sinceMs = Number.NEGATIVE_INFINITY, untilMs = Number.POSITIVE_INFINITY } = this.query;
    return ledger.stretches().filter(({ earliestMs, latestMs }) => latestMs >= sinceMs && earliestMs <= untilMs);
  }

  /** Nothing where every event must be looked at. */
  #keysFor(name: LedgerName, ledger: AnyLedger): string[] | undefined {
    const [keys] = this.#conditions;
    if (name !== "dispatch" || !keys?.[0]?.startsWith("/")) return keys;
    // Only a submission says where its delivery goes.
    const [any] = ledger.find(keys);
    return any ? this.#conditions[1] : keys;
  }

  *#matching(name: LedgerName, ledger: AnyLedger, candidates: Iterable<Found<AnyEvent>>): Generator<Entry> {
    const { sinceMs = Number.NEGATIVE_INFINITY, untilMs = Number.POSITIVE_INFINITY } = this.query;
    for (const found of candidates) {
      const atMs = Date.parse(found.commit.at);
      if (atMs < sinceMs || atMs > untilMs) continue;
      const entry = entryOf(name, found);
      if (this.#conditions.length === 0 || this.#meetsConditions(entry, ledger)) yield entry;
    }
  }

  #meetsConditions(entry: Entry, ledger: AnyLedger): boolean {
    const own = ledger.kind.keysOf(entry.event);
    if (entry.ledger === "dispatch" && this.query.workspaces && "eventId" in entry.event) {
      own.push(...this.#placesOf(entry.event.eventId ?? ""));
    }
    if (!this.#conditions.every((keys) => keys.some((key) => own.includes(key)))) return false;
    // Leases are the whole machine's, and another fleet may have an agent of the same name.
    const { fleet } = this.ledgers;
    const jobId =
      entry.ledger === "claims" && this.query.agent !== undefined && "jobId" in entry.event && entry.event.jobId;
    return (
      !jobId ||
      !fleet ||
      recordedJob(fleet, jobId) !== undefined ||
      fleet.host.disk.stat(fleet.folderOf(jobId).path) !== undefined
    );
  }

  #placesOf(eventId: string): string[] {
    if (this.#deliveryKeys.size >= MOST_REMEMBERED_DELIVERIES) this.#deliveryKeys.clear();
    let keys = this.#deliveryKeys.get(eventId);
    if (!keys) {
      const [submission] = this.ledgers.dispatch.ledger.find(commonKey.delivery(eventId), { oldestFirst: true });
      keys = submission ? dispatchKeysOf(submission.event).filter((key) => key.startsWith("/")) : [];
      this.#deliveryKeys.set(eventId, keys);
    }
    return keys;
  }
}

export function isEarlier(a: Entry, b: Entry): boolean {
  return a.commit.at < b.commit.at;
}

function* eventsOf(links: Iterable<Link<AnyEvent>>): Generator<Found<AnyEvent>> {
  for (const { commit, start } of links) for (const event of commit.events) yield { event, commit, offset: start };
}
