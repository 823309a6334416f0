import type { Host } from "../adapters/host.js";
import type { Environment } from "../config/home.js";
import { findDispatchState } from "../dispatch/settings/find-state.js";
import { DispatchStore } from "../dispatch/store.js";
import type { FleetStore } from "../state/fleet-store.js";
import { Claims, claimsDirectory } from "../workspaces/claims.js";
import type { Ledgers } from "./ledgers.js";

interface Places {
  host: Host;
  env: Environment;
  caller: string;
  fleet?: FleetStore;
  /** The dispatch state directory. Defaults to the one that herdr-dispatch uses. */
  dispatchState?: string;
}

/** Opens this machine's claims and dispatch ledgers, and returns them with the fleet's. */
export async function openLedgers({ host, env, caller, fleet, dispatchState }: Places): Promise<Ledgers> {
  return {
    host,
    fleet,
    claims: new Claims(host, claimsDirectory(env), caller),
    dispatch: new DispatchStore(host, dispatchState ?? (await findDispatchState(host.disk, env)), caller),
  };
}
