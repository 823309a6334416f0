import { dirname } from "node:path";
import { LedgerError } from "../../errors/ledger.js";
import { unloadedEdits } from "../../state/running-config.js";
import { bestEffort } from "../../store/cache-file.js";
import type { Context } from "../../workspaces/survey.js";
import { eachLedger, type Ledgers } from "../ledgers.js";
import type { Check } from "./check.js";
import { dispatchWorkChecks } from "./dispatch.js";
import { fleetWorkChecks } from "./fleet.js";
import { stateLocationCheck } from "./identity.js";
import { ledgerChecks } from "./ledger.js";
import { occupancyChecks } from "./occupancy.js";
import { type Setup, setupChecks } from "./setup.js";
import { storageChecks } from "./storage.js";

/** The checks of the ledgers and the work recorded in them. These can also run on a fixture. */
export async function recordChecks(ledgers: Ledgers, context: Context): Promise<Check[]> {
  const { fleet, dispatch } = ledgers;
  // Check the ledgers first, since an ordinary read may overwrite the cache that is being checked.
  const files = eachLedger(ledgers).flatMap(([name, ledger]) => ledgerChecks(name, ledger));
  return [
    ...files,
    ...(await occupancyChecks(context)),
    ...(fleet ? await unlessUnreadable(() => fleetWorkChecks(ledgers, fleet), []) : []),
    ...(await unlessUnreadable(() => (dispatch.ledger.read().active ? dispatchWorkChecks(dispatch) : []), [])),
  ];
}

/** The checks of this machine, whose results a fixture records. */
export async function machineChecks(ledgers: Ledgers, setup: Pick<Setup, "env" | "loadFleet">): Promise<Check[]> {
  const adopted = await unlessUnreadable(() => ledgers.dispatch.ledger.read().active, undefined);
  const { fleet } = ledgers;
  const edits = fleet && bestEffort(() => unloadedEdits(fleet));
  return [
    ...(await unlessUnreadable(() => setupChecks({ ...setup, disk: ledgers.host.disk, adopted, edits }), [])),
    ...(ledgers.fleet ? [stateLocationCheck(ledgers.fleet, setup.env)] : []),
    ...storageChecks(eachLedger(ledgers).map(([, { path }]) => dirname(path))),
  ];
}

/** Returns `otherwise` if a ledger cannot be read. That ledger's own checks report the cause. */
export async function unlessUnreadable<Result>(
  work: () => Result | Promise<Result>,
  otherwise: Result,
): Promise<Result> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof LedgerError) return otherwise;
    throw error;
  }
}
