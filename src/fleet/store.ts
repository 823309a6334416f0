import { join, resolve } from "node:path";
import type { Host } from "../adapters/host.js";
import { openLedger } from "../adapters/open-ledger.js";
import { Run } from "../adapters/processes/run.js";
import { RunFolder } from "../adapters/processes/run-folder.js";
import { FleetManagerStateDirError } from "../errors/fleet.js";
import type { FleetEvent } from "../events/fleet.js";
import { FLEET_EVENT_TYPES } from "../events/fleet-types.js";
import { ClaimsLedgers } from "../occupancy/claims-ledgers.js";
import { fleetProjection } from "../projections/fleet.js";
import type { FleetState } from "../projections/fleet-state.js";
import type { Job } from "../projections/job.js";
import { FLEET_KEYS_VERSION, fleetKeysOf } from "../projections/keys.js";
import { bestEffort } from "../store/cache-file.js";
import type { LedgerKind } from "../store/fold.js";
import type { Decide, Ledger } from "../store/ledger.js";
import { prepareStateDirectory } from "../store/state-directory.js";
import { DEFERRED_FOLDER } from "./deferred.js";

export const fleetLedgerKind: LedgerKind<FleetState, FleetEvent> = {
  format: 1,
  eventTypes: FLEET_EVENT_TYPES,
  loadSchema: async () => (await import("../events/fleet.js")).fleetEvent,
  projection: fleetProjection,
  keysVersion: FLEET_KEYS_VERSION,
  keysOf: fleetKeysOf,
};

/** One state directory on one machine: its ledger and its jobs' files. Opening it touches nothing. */
export class FleetStore {
  readonly stateDir: string;
  readonly claims: ClaimsLedgers;
  readonly ledger: Ledger<FleetState, FleetEvent>;

  /** `asker` names the command or API in the commits made through this store. */
  constructor(
    readonly host: Host,
    stateDir: string,
    asker: string,
  ) {
    this.stateDir = resolve(stateDir);
    this.claims = new ClaimsLedgers(host, asker);
    this.ledger = openLedger(fleetLedgerKind, host, this.stateDir, asker);
  }

  /** Needed before the first commit. */
  prepare(): void {
    try {
      this.#prepare();
    } catch (error) {
      throw new FleetManagerStateDirError(this.stateDir, error);
    }
  }

  /** For a reader that only wants to leave a cache. */
  tryToPrepare(): boolean {
    return bestEffort(() => this.#prepare()) ?? false;
  }

  #prepare(): true {
    prepareStateDirectory(this.host.disk, this.stateDir, [
      "jobs",
      "sources",
      "leftovers",
      "workers",
      "docker-sessions",
      "docker-rollouts",
      "service.log",
      DEFERRED_FOLDER,
    ]);
    // Now, since a folder takes room.
    bestEffort(() => this.host.disk.makeDirectory(join(this.stateDir, DEFERRED_FOLDER)));
    return true;
  }

  async commitIfAny(decide: Decide<FleetState, FleetEvent>): Promise<void> {
    if (this.ledger.wouldCommit(decide)) await this.ledger.commit(decide);
  }

  folderOf(jobId: string): RunFolder {
    return new RunFolder(this.host.disk, join(this.stateDir, "jobs", jobId));
  }

  hookFolderOf(jobId: string, runId: string): RunFolder {
    return new RunFolder(this.host.disk, join(this.folderOf(jobId).path, runId));
  }

  runOf({ start }: Job): Run {
    if (!start.process) throw new RangeError(`Job ${start.jobId} never had a process`);
    return new Run(this.host, start.jobId, start.process, this.folderOf(start.jobId));
  }
}
