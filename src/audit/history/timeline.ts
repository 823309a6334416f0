import { Alarm } from "../../common/alarm.js";
import { commonKey } from "../../projections/keys.js";
import type { Link, Position } from "../../store/chain.js";
import type { Found } from "../../store/ledger.js";
import { merge } from "../../store/merge.js";
import {
  type AnyEvent,
  type AnyLedger,
  type Entry,
  eachLedger,
  entryOf,
  isEarlier,
  type LedgerName,
  type Ledgers,
} from "../ledgers.js";
import { EntryFilter } from "./filter.js";
import type { TimelineQuery } from "./query.js";

const FOLLOW_IDLE_MS = 3_600_000;

/** Merges the three ledgers by time, as of construction. Each ledger's own order is always kept. */
export class Timeline {
  readonly #sources: { name: LedgerName; ledger: AnyLedger; head: Position }[];
  readonly #filter: EntryFilter;

  constructor(
    private readonly ledgers: Ledgers,
    query: TimelineQuery,
  ) {
    this.#filter = new EntryFilter(ledgers, query);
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

  newestFirst(): Generator<Entry> {
    const each = this.#sources.map(({ name, ledger }) =>
      this.#matching(name, ledger, this.#search(name, ledger, false)),
    );
    return merge(each.reverse(), (a, b) => isEarlier(b, a));
  }

  /** For each ledger, the `seq` after which `follow` continues. */
  get seqs(): Partial<Record<LedgerName, number>> {
    return Object.fromEntries(this.#sources.map(({ name, head }) => [name, head.seq]));
  }

  /** Makes `follow` begin after these commits. */
  resumeAfter(seqs: Partial<Record<LedgerName, number>>): void {
    for (const source of this.#sources) source.head = source.ledger.positionAfter(seqs[source.name] ?? source.head.seq);
  }

  /** Yields new commits' events in batches, until `signal` aborts. */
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
    const stretches = ledger
      .stretches()
      .filter(({ earliestMs, latestMs }) => this.#filter.meetsTime(earliestMs, latestMs));
    const [first, last] = [stretches[0], stretches.at(-1)];
    if (!first || !last) return;
    const keys = this.#filter.keysFor(name, ledger);
    if (oldestFirst && !keys) for (const { from, to } of stretches) yield* eventsOf(ledger.commitsAfter(from, to));
    else yield* ledger.find(keys ?? commonKey.all, { from: first.from.offset, before: last.to.offset, oldestFirst });
  }

  *#matching(name: LedgerName, ledger: AnyLedger, candidates: Iterable<Found<AnyEvent>>): Generator<Entry> {
    for (const found of candidates) {
      const entry = entryOf(name, found);
      if (this.#filter.admits(entry, ledger)) yield entry;
    }
  }
}

function* eventsOf(links: Iterable<Link<AnyEvent>>): Generator<Found<AnyEvent>> {
  for (const { commit, start } of links) for (const event of commit.events) yield { event, commit, offset: start };
}
