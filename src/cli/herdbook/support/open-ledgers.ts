import { resolve } from "node:path";
import type { Ledgers } from "../../../audit/ledgers.js";
import { openLedgers as openAll } from "../../../audit/open-ledgers.js";
import { findConfig } from "../../../config/discover.js";
import { InvalidArgumentError } from "../../../errors/base.js";
import { ConfigurationError } from "../../../errors/config.js";
import type { FleetStore } from "../../../state/fleet-store.js";
import { world } from "../../shared/world.js";
import { type FleetOptions, findStore, openStore } from "./open.js";

export interface AuditOptions extends FleetOptions {
  dispatchState?: string;
}

/** Works outside any fleet's folder too. With `skipImport`, herdctl's state is not imported, so no ledger is read or written. */
export async function openLedgers(
  options: AuditOptions,
  command: string,
  { skipImport = false } = {},
): Promise<Ledgers> {
  const open = skipImport ? findStore : openStore;
  return ledgersBeside(hasFleet(options) ? await open(options, command) : undefined, options, command);
}

export async function ledgersBeside(
  fleet: FleetStore | undefined,
  options: AuditOptions,
  command: string,
): Promise<Ledgers> {
  const { host, env, fixture } = world;
  const given = options.dispatchState === undefined ? undefined : resolve(options.dispatchState);
  if (given && !host.disk.stat(given)?.isDirectory)
    throw new InvalidArgumentError(`--dispatch-state: ${given} is not a folder.`);
  return openAll({ host, env, caller: `herdbook ${command}`, fleet, dispatchState: fixture?.places.dispatch ?? given });
}

function hasFleet(options: FleetOptions): boolean {
  if (world.fixture) return world.fixture.places.fleet !== undefined;
  try {
    return Boolean(options.config ?? options.state ?? findConfig());
  } catch (error) {
    if (error instanceof ConfigurationError) return false;
    throw error;
  }
}
