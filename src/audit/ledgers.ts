import type { Host } from "../adapters/host.js";
import type { DispatchStore } from "../dispatch/store.js";
import type { ClaimsEvent } from "../events/claims.js";
import type { DispatchEvent } from "../events/dispatch.js";
import type { FleetEvent } from "../events/fleet.js";
import type { FleetStore } from "../state/fleet-store.js";
import type { Found, Ledger } from "../store/ledger.js";
import type { Claims } from "../workspaces/claims.js";

/** The three ledgers that apply to a folder. There may be no fleet, and any of the files may be absent. */
export interface Ledgers {
  host: Host;
  fleet?: FleetStore;
  claims: Claims;
  dispatch: DispatchStore;
}

interface Events {
  fleet: FleetEvent;
  claims: ClaimsEvent;
  dispatch: DispatchEvent;
}

export type LedgerName = keyof Events;
export type AnyEvent = Events[LedgerName];
export type AnyLedger = Ledger<unknown, AnyEvent>;

/** An event with its commit and its ledger. */
export type Entry = { [Name in LedgerName]: Found<Events[Name]> & { ledger: Name } }[LedgerName];

/** The claims ledger comes first, since a lease is taken before a job starts and released before it ends. */
export function eachLedger(ledgers: Ledgers): [LedgerName, AnyLedger][] {
  return (["claims", "fleet", "dispatch"] as const).flatMap((name) => {
    const ledger = ledgers[name]?.ledger;
    return ledger ? [[name, ledger as AnyLedger]] : [];
  });
}

export function entryOf(ledger: LedgerName, { event, commit, offset }: Found<AnyEvent>): Entry {
  return { ledger, event, commit, offset } as Entry;
}

export function isEarlier(a: Entry, b: Entry): boolean {
  return a.commit.at < b.commit.at;
}
