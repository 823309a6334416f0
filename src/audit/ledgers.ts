import type { Host } from "../adapters/host.js";
import type { DispatchStore } from "../dispatch/store.js";
import type { FleetStore } from "../fleet/store.js";
import type { Claims } from "../occupancy/claims.js";

/** The three ledgers that bear on one place. A fleet or a dispatcher may not be in use, and any file may be absent. */
export interface Ledgers {
  host: Host;
  fleet?: FleetStore;
  claims: Claims;
  dispatch?: DispatchStore;
}

export const LEDGER_NAMES = ["fleet", "claims", "dispatch"] as const;

export type LedgerName = (typeof LEDGER_NAMES)[number];
