import type { Host } from "../adapters/host.js";
import { openLedger } from "../adapters/open-ledger.js";
import { DispatchError } from "../errors/dispatch.js";
import type { DispatchEvent } from "../events/dispatch.js";
import { type DispatchState, dispatchProjection } from "../projections/dispatch.js";
import { DISPATCH_KEYS_VERSION, dispatchKey, dispatchKeysOf } from "../projections/keys.js";
import { evolveSubmission, type Submission } from "../projections/submission.js";
import type { LedgerKind } from "../store/fold.js";
import type { Decide, Found, Ledger } from "../store/ledger.js";
import { prepareStateDirectory } from "../store/state-directory.js";

const EVENT_TYPES: Record<DispatchEvent["type"], true> = {
  "ledger.repaired": true,
  "registry.adopted": true,
  "home.adopted": true,
  "broker.started": true,
  "import.completed": true,
  "task.submitted": true,
  "task.imported": true,
  "task.reimported": true,
  "task.held": true,
  "task.doubted": true,
  "task.reconciled": true,
  "task.verified": true,
  "hop.sent": true,
  "hop.submitted": true,
  "hop.refused": true,
  "hop.doubted": true,
  "hop.accepted": true,
  "readiness.reconciled": true,
  "handler.claimed": true,
  "handler.overran": true,
  "handler.ended": true,
  "role.starting": true,
  "role.placed": true,
  "role.started": true,
  "role.start_failed": true,
  "role.vacated": true,
  "worker.requested": true,
  "worker.placed": true,
  "worker.observed": true,
};

export const dispatchLedgerKind: LedgerKind<DispatchState, DispatchEvent> = {
  format: 1,
  eventTypes: new Set(Object.keys(EVENT_TYPES)),
  loadSchema: async () => (await import("../events/dispatch.js")).dispatchEvent,
  projection: dispatchProjection,
  keysVersion: DISPATCH_KEYS_VERSION,
  keysOf: dispatchKeysOf,
};

/** One dispatch ledger. Opening it touches nothing. */
export class DispatchStore {
  readonly ledger: Ledger<DispatchState, DispatchEvent>;
  /** Lets the opener pin the ledger's location, which it must do only once the ledger is written to. */
  beforeCommit = () => {};

  constructor(
    readonly host: Host,
    readonly stateDir: string,
    readonly caller: string,
  ) {
    this.ledger = openLedger(dispatchLedgerKind, host, stateDir, caller);
  }

  /** True if there was something to commit. */
  async commit(decide: Decide<DispatchState, DispatchEvent>): Promise<boolean> {
    prepareStateDirectory(this.host.disk, this.stateDir, ["environments"]);
    this.beforeCommit();
    return (await this.ledger.commit(decide)) !== undefined;
  }

  async commitIfAny(decide: Decide<DispatchState, DispatchEvent>): Promise<boolean> {
    return this.ledger.wouldCommit(decide) && this.commit(decide);
  }

  /** Oldest first, as of the last read. */
  historyOf(key: string): Found<DispatchEvent>[] {
    return [...this.ledger.find(key)].reverse();
  }

  /** Finds an event, finished or not. `state` must be the last that was read. */
  find(state: DispatchState, eventId: string): Submission | undefined {
    const evolve = (submission: Submission | undefined, { event, commit }: Found<DispatchEvent>) =>
      evolveSubmission(submission, event, commit.at);
    return state.unfinished.get(eventId) ?? this.historyOf(dispatchKey.submission(eventId)).reduce(evolve, undefined);
  }

  require(eventId: string): Submission {
    const submission = this.find(this.ledger.read(), eventId);
    if (submission) return submission;
    throw new DispatchError("event_not_found", `No event has the id ${eventId}.`);
  }
}
