import { join } from "node:path";
import type { LedgerKind } from "../store/fold.js";
import { Ledger, type Outside } from "../store/ledger.js";
import type { Host } from "./host.js";

export const ledgerIn = (directory: string) => join(directory, "ledger.jsonl");

/** Opening does no I/O. `caller` names the command or API in the commits that are made through it. */
export function openLedger<State, Event extends { type: string }>(
  kind: LedgerKind<State, Event>,
  { disk, clock, processes }: Host,
  directory: string,
  caller: string,
  outside?: Outside<Event>,
): Ledger<State, Event> {
  return new Ledger(kind, {
    path: ledgerIn(directory),
    disk,
    clock,
    by: { name: caller, pid: processes.ownPid },
    outside,
  });
}
