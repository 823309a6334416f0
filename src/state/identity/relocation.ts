import fs from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { ProcessTable } from "../../adapters/processes/process-table.js";
import { canonicalPath } from "../../adapters/workspaces.js";
import { recordCopy } from "../../commands/relocation.js";
import { defaultStateDir } from "../../config/discover.js";
import { FleetManagerStateDirError } from "../../errors/fleet.js";
import type { FleetEventOf } from "../../events/fleet.js";
import { BEGINNING } from "../../store/chain.js";
import { markPath } from "../../store/head-mark.js";
import { DEFERRED_FOLDER, FleetStore } from "../fleet-store.js";
import { sweepPrivateFiles } from "../private-files.js";
import { livingProcessOf } from "./in-use.js";
import { copyFolder, hasRoomForCopy } from "./move-out.js";
import type { Opening } from "./opening.js";
import { linkTarget } from "./paths.js";
import { dataOf, type FleetRecord, readMarker, stampOf } from "./records.js";

/** Where a state directory was before it was copied or moved to where it is. */
export interface Origin {
  location: string;
  isCopy: boolean;
}

interface Found {
  location: string;
  data: string;
  record?: FleetRecord;
  records: FleetRecord[];
}

/** Returns undefined if the state directory was neither copied nor moved. */
export function originOf({ host, caller }: Opening, found: Found): Origin | undefined {
  const { location, data, record } = found;
  const open = (stateDir: string) => new FleetStore(host, stateDir, caller);
  if (!record) return originByLedger(found, open);
  if (record.location === location) return undefined;
  if (isStillThere(record)) return { location: record.location, isCopy: true };
  const isRenamed =
    data === location
      ? readMarker(data)?.stamp === stampOf(data)
      : basename(record.location) === basename(location) && record.parentStamp === stampOf(dirname(location));
  // A move to another disk looks like a copy whose original is gone. But if any of the original's processes is alive,
  // the original still exists and has only been renamed.
  const isCopy = !isRenamed && (mayHaveLostItsLink(record) || livingProcessOf(open(data)) !== undefined);
  return { location: record.location, isCopy };
}

/** Whether the recorded location has this fleet's state. If so, it keeps the identity, however the state got there. */
function isStillThere({ id, location }: FleetRecord): boolean {
  return basename(readMarker(location)?.record ?? "") === id;
}

/** Whether the fleet's folder and config are where they were, with only the link missing, as after `git clean`. */
function mayHaveLostItsLink({ location, isLinked, configPath }: FleetRecord): boolean {
  if (!isLinked || linkTarget(location)) return false;
  return fs.existsSync(dirname(location)) && fs.existsSync(configPath ?? dirname(location));
}

/** With no marker, use the config path in the ledger: the state directory was first created beside that config. */
function originByLedger({ location, records }: Found, open: (stateDir: string) => FleetStore): Origin | undefined {
  const own = open(location);
  const configPath = own.stateIfReadable()?.config?.configPath;
  if (!configPath) return undefined;
  const before = defaultStateDir(canonicalPath(configPath));
  const hasConfigBeside =
    basename(before) === basename(location) && fs.existsSync(join(dirname(location), basename(configPath)));
  if (!hasConfigBeside || canonicalPath(before) === location) return undefined;
  if (!fs.existsSync(configPath)) return { location: before, isCopy: false };
  const record = records.find((each) => each.location === before);
  const isCopy = firstCommitOf(open(record ? dataOf(record) : before)) === firstCommitOf(own);
  return isCopy ? { location: before, isCopy } : undefined;
}

function firstCommitOf(store: FleetStore): string | undefined {
  const [first] = store.stateIfReadable() ? store.ledger.commitsAfter(BEGINNING) : [];
  return first?.commit.id;
}

export async function recordMove(store: FleetStore, origin: Origin): Promise<void> {
  if (store.stateIfReadable()?.config)
    await store.ledger.commit(() => [{ type: "fleet.moved", ...pathsOf(store, origin) }]);
}

/** Makes a copy an independent fleet, with the original's history and none of its work, or returns why it cannot. */
export async function separateCopy(origin: Origin, original: string, store: FleetStore): Promise<string | undefined> {
  const { host, stateDir, ledger, recordFolder = "" } = store;
  const { disk } = host;
  // The folder has no record yet, so whatever it holds is left from an attempt that was cut short.
  disk.remove(recordFolder);
  if (original !== stateDir && !hasRoomForCopy(disk, original, dirname(recordFolder)))
    return `${dirname(recordFolder)} has no room for a copy of its data`;
  disk.makeDirectory(recordFolder);
  if (original !== stateDir) await copyFolder(original, stateDir);
  // While the original runs, these can have been copied later than the ledger.
  for (const path of [markPath(ledger.path), join(stateDir, "cache"), join(stateDir, DEFERRED_FOLDER)])
    disk.remove(path);
  if (!store.stateIfReadable()) {
    disk.remove(recordFolder);
    return `its ledger is damaged. Run \`herdbook doctor --repair\` in ${dirname(origin.location)} first`;
  }
  // These folders refer to the original's processes or containers.
  for (const name of ["workers", "leftovers", "sources"]) {
    const [folder, kept] = [join(stateDir, name), join(stateDir, `${name}.of-${basename(recordFolder)}`)];
    if (disk.stat(folder)) disk.rename(folder, kept);
  }
  const copy = { fleetId: basename(recordFolder), ...pathsOf(store, origin) };
  await ledger.commit((current, now) => recordCopy(current, copy, now));
  sweepPrivateFiles(store);
  return undefined;
}

/** Opens a copy that could not be made independent. It signals no process, since its ledger names the original's. */
export function unseparatedCopy(
  { host, path, caller }: Opening,
  stateDir: string,
  { why, isReadOnly }: { why: string; isReadOnly: boolean },
): FleetStore {
  const refuse = (): never => {
    const message = `it is a copy of another fleet's, and could not be made a fleet of its own: ${why}`;
    throw new FleetManagerStateDirError(path, message);
  };
  const processes = new ProcessTable({ ...host.processes.source, signal: refuse }, host.processes.ownPid);
  // Every commit, repair and reset takes the ledger's lock.
  const disk = isReadOnly ? { ...host.disk, withLock: refuse } : host.disk;
  return new FleetStore({ ...host, processes, disk }, stateDir, caller);
}

function pathsOf(store: FleetStore, { location: from }: Origin): Omit<FleetEventOf<"fleet.moved">, "type"> {
  const { location: to } = store;
  const configPath = store.ledger.read().config?.configPath;
  const moved = configPath && resolve(dirname(to), relative(dirname(from), canonicalPath(configPath)));
  const configMovedToo = configPath && moved && moved !== canonicalPath(configPath) && fs.existsSync(moved);
  return { from, to, folder: configMovedToo ? { from: dirname(configPath), to: dirname(moved) } : undefined };
}
