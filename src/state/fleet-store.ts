import { join, resolve } from "node:path";
import type { Host } from "../adapters/host.js";
import { openLedger } from "../adapters/open-ledger.js";
import type { Standby } from "../adapters/processes/detached-watcher.js";
import { RunFolder } from "../adapters/processes/run-folder.js";
import { FleetManagerStateDirError } from "../errors/fleet.js";
import { isLedgerLost, LedgerError } from "../errors/ledger.js";
import type { Commit } from "../events/commit.js";
import type { FleetEvent } from "../events/fleet.js";
import { FLEET_EVENT_TYPES } from "../events/fleet-types.js";
import { CAPABILITIES } from "../events/runtime.js";
import { fleetProjection } from "../projections/fleet.js";
import type { FleetState } from "../projections/fleet-state.js";
import type { Job } from "../projections/job.js";
import { FLEET_KEYS_VERSION, fleetKeysOf } from "../projections/keys.js";
import { Run } from "../runs/run.js";
import { bestEffort } from "../store/cache-file.js";
import type { Disk } from "../store/disk.js";
import type { LedgerKind } from "../store/fold.js";
import type { Decide, Ledger } from "../store/ledger.js";
import { isStateEntry, LEDGER_ENTRIES, prepareStateDirectory } from "../store/state-directory.js";
import { ClaimsLedgers } from "../workspaces/claims-ledgers.js";
import { MARKER_NAME, outsideHeadPath, type Place } from "./identity/records.js";
import { keepOutside } from "./identity/safeguards.js";

export const fleetLedgerKind: LedgerKind<FleetState, FleetEvent> = {
  format: 1,
  eventTypes: FLEET_EVENT_TYPES,
  loadSchema: async () => (await import("../events/fleet.js")).fleetEvent,
  projection: fleetProjection,
  keysVersion: FLEET_KEYS_VERSION,
  keysOf: fleetKeysOf,
};

/** Holds the commands that wait for room on the disk. */
export const DEFERRED_FOLDER = "deferred";

const AFTER_LOSS =
  "If an older backup was restored, `herdbook doctor --repair` goes on from it and runs nothing again. " +
  "`herdbook reset` starts afresh.";

/** `herdbook reset` moves the old state into a folder whose name starts with this. */
export const RESET_PREFIX = "before-reset-";

export const RUNNING_CONFIG = "running-config";

const OWN_ENTRIES = [
  "jobs",
  "sources",
  "leftovers",
  "workers",
  "intents",
  ...new Set(Object.values(CAPABILITIES).flatMap(({ containerFolder }) => containerFolder ?? [])),
  "service.log",
  RESET_PREFIX,
  DEFERRED_FOLDER,
  MARKER_NAME,
  RUNNING_CONFIG,
];

/** Whether this is the name of something that herdbook keeps in a state directory. */
export const isOwnEntry = (name: string) => isStateEntry(name, OWN_ENTRIES);

/** The names to hide from an agent that works in a state directory. Most need not exist yet. */
export function privateEntries(disk: Disk, stateDir: string): string[] {
  const resets = (bestEffort(() => disk.list(stateDir)) ?? []).filter((name) => name.startsWith(RESET_PREFIX));
  return [...LEDGER_ENTRIES, ...OWN_ENTRIES, ...resets].filter((name) => ![".gitignore", RESET_PREFIX].includes(name));
}

/** One state directory on one machine: its ledger and its jobs' files. Opening it touches nothing. */
export class FleetStore {
  readonly stateDir: string;
  readonly location: string;
  readonly fleetLocation: string;
  readonly recordFolder: string | undefined;
  readonly claims: ClaimsLedgers;
  readonly ledger: Ledger<FleetState, FleetEvent>;
  #create: Place["create"];

  /** `caller` names the command or API in the commits made through this store. */
  constructor(
    readonly host: Host,
    where: string | Place,
    caller: string,
  ) {
    const place: Place = typeof where === "string" ? { stateDir: resolve(where), location: resolve(where) } : where;
    const { stateDir, location, recordFolder } = place;
    this.stateDir = stateDir;
    this.location = location;
    this.fleetLocation = place.fleetLocation ?? location;
    this.recordFolder = recordFolder;
    this.#create = place.create;
    this.claims = new ClaimsLedgers(host, caller);
    const outside = recordFolder && {
      markPath: outsideHeadPath(recordFolder),
      advice: AFTER_LOSS,
      onCommit: (commit: Commit<FleetEvent>) => keepOutside(host.disk, recordFolder, commit),
    };
    this.ledger = openLedger(fleetLedgerKind, host, stateDir, caller, outside || undefined);
  }

  /** Needed before the first commit. */
  prepare(): void {
    try {
      // A state directory that has vanished is not made again, so that a backup can be put in its place.
      if (this.#create) this.ledger.read();
      this.makeFolders();
    } catch (error) {
      if (isLedgerLost(error)) throw error;
      throw new FleetManagerStateDirError(this.location, error);
    }
  }

  /** Like `prepare`, but returns false on a disk error. It is for a reader that only wants to write a cache. */
  tryToPrepare(): boolean {
    return bestEffort(() => this.makeFolders()) ?? false;
  }

  makeFolders(): true {
    const { disk } = this.host;
    this.#create?.();
    this.#create = undefined;
    prepareStateDirectory(disk, this.stateDir, OWN_ENTRIES);
    // Created in advance, since a full disk has no space for a new folder.
    bestEffort(() => disk.makeDirectory(join(this.stateDir, DEFERRED_FOLDER)));
    return true;
  }

  /** Returns undefined if the ledger is damaged or truncated. The next command to read it reports that. */
  stateIfReadable(): FleetState | undefined {
    try {
      return this.ledger.read();
    } catch (error) {
      if (error instanceof LedgerError) return undefined;
      throw error;
    }
  }

  /** Spawns a detached watcher on this store, to take over these jobs. */
  spawnWatcher(jobIds: string[] = []): Promise<Standby> {
    const { stateDir, location, recordFolder } = this;
    return this.host.spawnWatcher(
      "jobs",
      JSON.stringify({ stateDir, location, recordFolder } satisfies Place),
      ...jobIds,
    );
  }

  async commitIfAny(decide: Decide<FleetState, FleetEvent>): Promise<void> {
    if (this.ledger.wouldCommit(decide)) await this.ledger.commit(decide);
  }

  /** The path of the herdctl state directory that an import recorded as `source`. */
  importPath(source: string): string {
    return source === "." ? this.stateDir : resolve(this.location, source);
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
