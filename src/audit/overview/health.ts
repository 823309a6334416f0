import { LedgerError } from "../../errors/ledger.js";
import { livingSupervisor } from "../../state/outline.js";
import type { Ledgers } from "../ledgers.js";
import { eachLedger } from "../ledgers.js";

export function areReadable(ledgers: Ledgers): boolean {
  try {
    for (const [, ledger] of eachLedger(ledgers)) ledger.read();
    return true;
  } catch (error) {
    if (error instanceof LedgerError) return false;
    throw error;
  }
}

/** Served without a token, so it must not include any name. */
export function healthOf(ledgers: Ledgers) {
  if (!areReadable(ledgers)) return { ok: false, ledgers: "unreadable" };
  const { fleet } = ledgers;
  const state = fleet?.ledger.read();
  const supervisor = fleet && state?.supervisor ? (livingSupervisor(fleet, state) ? "running" : "dead") : "stopped";
  return { ok: supervisor !== "dead", ledgers: "readable", supervisor };
}
