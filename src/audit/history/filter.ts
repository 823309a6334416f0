import { entryIn } from "../../projections/entry.js";
import { commonKey, dispatchKeysOf } from "../../projections/keys.js";
import { recordedJob } from "../../state/job-history.js";
import type { AnyLedger, Entry, LedgerName, Ledgers } from "../ledgers.js";
import type { TimelineQuery } from "./query.js";

const MOST_CACHED_EVENTS = 10_000;

const isPlace = (key: string) => key.startsWith("/");

/** Which events meet a query, and where in a ledger to look for them. */
export class EntryFilter {
  /** For each condition, the keys that satisfy it. The most selective comes first, and is used for the index. */
  readonly #conditions: string[][];
  readonly #placesByEventId = new Map<string, string[]>();

  constructor(
    private readonly ledgers: Ledgers,
    private readonly query: TimelineQuery,
  ) {
    const { job, eventId, agent, owner, workspaces, types } = query;
    const one = (value: string | undefined, key: (value: string) => string) =>
      value === undefined ? [] : [key(value)];
    this.#conditions = [
      one(job, commonKey.job),
      one(eventId, commonKey.submission),
      one(agent, commonKey.agent),
      one(owner, commonKey.owner),
      workspaces?.map(commonKey.place) ?? [],
      types?.map(commonKey.type) ?? [],
    ].filter((keys) => keys.length > 0);
  }

  /** Whether this time span overlaps the query's. */
  meetsTime(earliestMs: number, latestMs = earliestMs): boolean {
    const { sinceMs = latestMs, untilMs = earliestMs } = this.query;
    return latestMs >= sinceMs && earliestMs <= untilMs;
  }

  /** The keys to look up in the index. Undefined if every event must be scanned. */
  keysFor(name: LedgerName, ledger: AnyLedger): string[] | undefined {
    const [narrowest, next] = this.#conditions;
    if (name !== "dispatch" || !narrowest?.some(isPlace)) return narrowest;
    // Only an event's submission records its workspace, so the index can only show that no event has this workspace.
    const [any] = ledger.find(narrowest);
    return any ? next : narrowest;
  }

  admits(entry: Entry, ledger: AnyLedger): boolean {
    if (!this.meetsTime(Date.parse(entry.commit.at))) return false;
    if (this.#conditions.length === 0) return true;
    const own = ledger.kind.keysOf(entry.event);
    if (entry.ledger === "dispatch" && this.query.workspaces && "eventId" in entry.event) {
      own.push(...this.#placesOf(entry.event.eventId ?? ""));
    }
    return this.#conditions.every((keys) => keys.some((key) => own.includes(key))) && !this.#isOfAnotherFleet(entry);
  }

  /** The claims ledger covers the whole machine, and another fleet may have an agent with the same name. */
  #isOfAnotherFleet({ ledger, event }: Entry): boolean {
    const { fleet } = this.ledgers;
    const jobId = ledger === "claims" && this.query.agent !== undefined && "jobId" in event && event.jobId;
    if (!jobId || !fleet) return false;
    return !recordedJob(fleet, jobId) && !fleet.host.disk.stat(fleet.folderOf(jobId).path);
  }

  #placesOf(eventId: string): string[] {
    if (this.#placesByEventId.size >= MOST_CACHED_EVENTS) this.#placesByEventId.clear();
    return entryIn(this.#placesByEventId, eventId, () => {
      const [submission] = this.ledgers.dispatch.ledger.find(commonKey.submission(eventId), { oldestFirst: true });
      return submission ? dispatchKeysOf(submission.event).filter(isPlace) : [];
    });
  }
}
