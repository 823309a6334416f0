import type { Fixture } from "../audit/fixture/load.js";
import type { Ledgers } from "../audit/ledgers.js";
import type { Vantage } from "../audit/overview/vantage.js";
import { FleetManagerError } from "../errors/base.js";
import type { Fleet } from "../jobs/fleet.js";
import type { Watcher } from "../jobs/watcher.js";
import type { FleetStore } from "../state/fleet-store.js";

/** What a dashboard is given to show and to act on. */
export interface Site {
  present: Vantage;
  fixture?: Fixture;
  /** As a command does it: on the config as it now stands, leaving any job to a detached watcher. */
  withFleet<Result>(work: (fleet: Fleet) => Promise<Result>): Promise<Result>;
  /** For looking only. The config is loaded again only when its files have changed. */
  readFleet: Site["withFleet"];
  withWatcher<Result>(store: FleetStore, work: (watcher: Watcher) => Promise<Result>): Promise<Result>;
}

export function requireFleet({ fleet }: Ledgers): FleetStore {
  if (fleet) return fleet;
  throw new FleetManagerError("No fleet was found where this dashboard was started.", { code: "NOT_FOUND" });
}
