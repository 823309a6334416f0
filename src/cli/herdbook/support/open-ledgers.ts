import { resolve } from "node:path";
import type { Ledgers } from "../../../audit/ledgers.js";
import { findConfig } from "../../../config/discover.js";
import { findDispatchState } from "../../../dispatch/settings/find-state.js";
import { DispatchStore } from "../../../dispatch/store.js";
import { InvalidArgumentError } from "../../../errors/base.js";
import { ConfigurationError } from "../../../errors/config.js";
import { Claims, claimsDirectory } from "../../../workspaces/claims.js";
import { world } from "../../shared/world.js";
import { type FleetOptions, findStore, openStore } from "./open.js";

export interface AuditOptions extends FleetOptions {
  dispatchState?: string;
}

/** Outside any fleet's folder there are still leases and dispatch events. With `asTheyAre`, no ledger is read or written. */
export async function openLedgers(
  options: AuditOptions,
  command: string,
  { asTheyAre = false } = {},
): Promise<Ledgers> {
  const { host, env, fixture } = world;
  const asker = `herdbook ${command}`;
  const given = options.dispatchState === undefined ? undefined : resolve(options.dispatchState);
  if (given && !host.disk.stat(given)?.isDirectory)
    throw new InvalidArgumentError(`--dispatch-state: ${given} is not a folder.`);
  const dispatchState = fixture?.places.dispatch ?? given ?? (await findDispatchState(host.disk, env));
  return {
    host,
    fleet: hasFleet(options)
      ? asTheyAre
        ? await findStore(options, command)
        : await openStore(options, command)
      : undefined,
    claims: new Claims(host, claimsDirectory(env), asker),
    dispatch: new DispatchStore(host, dispatchState, asker),
  };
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
