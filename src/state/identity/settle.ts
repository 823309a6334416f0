import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import lockfile from "proper-lockfile";
import type { Host } from "../../adapters/host.js";
import { ledgerIn } from "../../adapters/open-ledger.js";
import { pause, systemClock } from "../../common/clock.js";
import { systemCode, toError } from "../../errors/base.js";
import { DanglingStateError, FleetManagerStateDirError } from "../../errors/fleet.js";
import { bestEffort } from "../../store/cache-file.js";
import { prepareStateDirectory } from "../../store/state-directory.js";
import { claimsDirectory } from "../../workspaces/claims.js";
import { FleetStore } from "../fleet-store.js";
import { makeLink } from "./link.js";
import { leftoverOf, protectFromGit, whyItMustStay } from "./move-out.js";
import type { Opening } from "./opening.js";
import { exists, followAliases, isInReachOfGit, linkTarget } from "./paths.js";
import {
  dataOf,
  type FleetRecord,
  linkedDataOf,
  listRecords,
  newRecord,
  placeOf,
  readMarker,
  readRecord,
  rebuiltRecord,
  recordsFolder,
  stampOf,
  writeMarker,
  writeRecord,
} from "./records.js";
import { type Origin, originOf, recordMove, separateCopy, unseparatedCopy } from "./relocation.js";
import { seedRecord } from "./restore-safeguards.js";

/** The result of examining an existing state directory. */
interface Finding {
  location: string;
  /** Where its files are now. */
  data: string;
  /** The record of this fleet, or of the fleet that it was copied from. */
  record?: FleetRecord;
  origin?: Origin;
}

const LOCK_POLL_MS = 20;
const LOCK_OPTIONS = {
  realpath: false,
  stale: 5000,
  // Everything done under the lock is safe to repeat, so losing the lock after a stall is harmless.
  onCompromised() {},
};

/** Makes a state directory, its marker and its record agree. It is safe to run again after an interruption. */
export async function settle(requested: Opening): Promise<FleetStore> {
  // This refuses a HERDBOOK_HOME that would differ from folder to folder.
  const opening = { ...requested, home: dirname(claimsDirectory({ HERDBOOK_HOME: requested.home })) };
  const { host, path, home, caller } = opening;
  const missing = placeIfMissing(opening);
  if (missing) return missing;
  if (!linkTarget(followAliases(path)) && !fs.statSync(path).isDirectory())
    throw new FleetManagerStateDirError(path, "it is not a folder");
  const untouched = placeIfUnused(opening);
  if (untouched) return untouched;
  try {
    prepareStateDirectory(host.disk, recordsFolder(home), []);
    const release = await lock(recordsFolder(home));
    try {
      // While this process waited, another may have been moving it.
      return placeIfMissing(opening) ?? (await register(opening, examine(opening)));
    } finally {
      await release().catch(() => {});
    }
  } catch (error) {
    if (!systemCode(error)) throw error;
    // A fleet must still be readable and stoppable on a full or read-only disk.
    const { location, data, record, origin } = examine(opening);
    if (origin?.isCopy) return unseparatedCopy(opening, data, { why: toError(error).message, isReadOnly: true });
    const stateDir = record?.isLinked && !fs.existsSync(ledgerIn(data)) ? dataOf(record) : data;
    return new FleetStore(host, { stateDir, location, recordFolder: record?.folder }, caller);
  }
}

/** Waits for the lock, which is held during a copy of any length. The library would also retry on a full disk. */
async function lock(folder: string): Promise<() => Promise<void>> {
  for (;;) {
    try {
      return await lockfile.lock(folder, LOCK_OPTIONS);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "ELOCKED") throw error;
      await pause(systemClock, LOCK_POLL_MS);
    }
  }
}

/** Restores links that git has removed. Returns a store only if the state directory is still missing. */
function placeIfMissing({ host, path, home, caller }: Opening): FleetStore | undefined {
  if (exists(followAliases(path))) return undefined;
  const records = listRecords(home);
  const aliased = !exists(path) && records.find(({ aliases }) => aliases?.includes(path));
  if (aliased) bestEffort(() => fs.symlinkSync(aliased.location, path));
  const location = aliased ? aliased.location : followAliases(path);
  if (exists(location)) return undefined;

  const parentStamp = stampOf(dirname(location));
  const isSameParent = (record: FleetRecord) => parentStamp !== undefined && record.parentStamp === parentStamp;
  const known =
    records.find((record) => record.location === location && isSameParent(record)) ??
    records.find(
      (record) => record.isLinked && basename(record.location) === basename(location) && isSameParent(record),
    ) ??
    records.find((record) => record.isLinked && record.location === location);
  if (known?.isLinked && bestEffort(() => makeLink(location, dataOf(known)))) return undefined;

  // A known fleet's record has a head mark, so its missing ledger is not mistaken for an empty one.
  const record = {
    ...(known ?? newRecord(home, location, records)),
    isLinked: known?.isLinked || isInReachOfGit(location, home),
  };
  return new FleetStore(host, { ...placeOf(record), create: () => create(host, record) }, caller);
}

/** If the folder has only unrelated files, nothing is written to it until there is state to store. */
function placeIfUnused({ host, path, home, caller }: Opening): FleetStore | undefined {
  const location = followAliases(path);
  if (linkTarget(location) || exists(ledgerIn(location)) || readMarker(location) || !whyItMustStay(location))
    return undefined;
  const records = listRecords(home);
  if (records.some((record) => record.location === location)) return undefined;
  const record = newRecord(home, location, records);
  return new FleetStore(host, { ...placeOf(record), create: () => create(host, record) }, caller);
}

function create({ disk }: Host, record: FleetRecord): void {
  const { location, isLinked } = record;
  disk.makeDirectory(dirname(location));
  const write = () => writeRecord({ ...record, parentStamp: stampOf(dirname(location)) });
  // A fleet that keeps its own data can do without a record, until HERDBOOK_HOME can be written to.
  if (isLinked) write();
  else bestEffort(write);
  disk.makeDirectory(dataOf(record));
  writeMarker(dataOf(record), record);
  if (isLinked) makeLink(location, dataOf(record));
}

/** Changes nothing. */
function examine(opening: Opening): Finding {
  const { path, home } = opening;
  const location = followAliases(path);
  const records = listRecords(home);
  // HERDBOOK_HOME may itself have moved, or be another machine's.
  const folderFor = (named: string) => (exists(named) ? named : join(recordsFolder(home), basename(named)));
  const parentStamp = stampOf(dirname(location));
  const here = records.filter((record) => record.location === location);
  const recordHere = here.find((record) => record.parentStamp === parentStamp);
  const target = linkTarget(location);
  if (target) {
    // A fleet keeps its own data when its link is overwritten with another's, as by rsync from a second checkout.
    const folder = recordHere?.isLinked ? recordHere.folder : folderFor(dirname(target));
    if (!exists(folder)) throw new DanglingStateError(location, dirname(target));
    const data = linkedDataOf({ folder });
    const record = {
      ...(readRecord(folder) ?? rebuiltRecord(folder, readMarker(data)?.location ?? location)),
      isLinked: true,
    };
    return { location, data, record, origin: originOf(opening, { location, data, record, records }) };
  }

  const marker = readMarker(location);
  const folder = marker && folderFor(marker.record);
  const own = folder ? (readRecord(folder) ?? rebuiltRecord(folder, marker.location)) : undefined;
  // Any folder that replaces a fleet's state is checked against that fleet's head mark.
  const replaced =
    recordHere ?? (marker ? undefined : here.find(({ isLinked }) => isLinked || exists(ledgerIn(location))));
  if (replaced && own?.location !== location) return { location, data: location, record: replaced };
  const finding = { location, data: location, record: own };
  return { ...finding, origin: originOf(opening, { ...finding, records }) };
}

async function register(opening: Opening, { location, data, record: known, origin }: Finding): Promise<FleetStore> {
  const { host, path, home, caller } = opening;
  const isLink = data !== location;
  const identity =
    known && !origin?.isCopy ? known : { ...newRecord(home, location, listRecords(home)), isLinked: isLink };
  const stateDir = isLink ? linkedDataOf(identity) : location;
  const store = new FleetStore(host, { stateDir, location, recordFolder: identity.folder }, caller);
  const why = origin?.isCopy && (await separateCopy(origin, data, store));
  // A link still leads to the original's data. A damaged ledger in the copy's own folder may be repaired or reset.
  if (why) return unseparatedCopy(opening, data, { why, isReadOnly: isLink });
  if (origin && !origin.isCopy) await recordMove(store, origin);

  const isAlias = path !== location && isInReachOfGit(path, home);
  const record: FleetRecord = {
    ...identity,
    location,
    parentStamp: stampOf(dirname(location)),
    configPath: store.stateIfReadable()?.config?.configPath ?? identity.configPath,
    aliases: isAlias ? [...new Set([...(identity.aliases ?? []), path])] : identity.aliases,
  };
  writeRecord(record);
  seedRecord(store);
  host.disk.makeDirectory(stateDir);
  writeMarker(stateDir, record);
  if (isLink) makeLink(location, stateDir);
  host.disk.remove(leftoverOf(location));
  return new FleetStore(host, placeOf(isLink ? record : await protectFromGit(opening, record)), caller);
}
