import fs from "node:fs";
import { basename, dirname, join } from "node:path";
import { exec } from "../../adapters/exec.js";
import { ledgerIn } from "../../adapters/open-ledger.js";
import { systemCode } from "../../errors/base.js";
import { bestEffort } from "../../store/cache-file.js";
import { type Disk, isSameFile } from "../../store/disk.js";
import { fileTime } from "../../store/state-directory.js";
import { shortageAt, sizeOf } from "../disk-room.js";
import { FleetStore, isOwnEntry } from "../fleet-store.js";
import { livingProcessOf } from "./in-use.js";
import { hasTrackedFiles, makeLink } from "./link.js";
import type { Opening } from "./opening.js";
import { isInReachOfGit } from "./paths.js";
import { type FleetRecord, linkedDataOf, MARKER_NAME, writeRecord } from "./records.js";

/** Moves a fleet's state folder to where git cannot remove it, if possible. Returns the updated record. */
export async function protectFromGit(opening: Opening, given: FleetRecord): Promise<FleetRecord> {
  const { host, home, caller } = opening;
  const { disk, clock } = host;
  const [{ location }, target] = [given, linkedDataOf(given)];
  const isInUse = (stateDir: string) => livingProcessOf(new FleetStore(host, stateDir, caller)) !== undefined;

  if (given.isLinked && disk.stat(target)) {
    // A folder has replaced the link. It counts as a backup that should replace the data only if it has a ledger.
    if (!disk.stat(ledgerIn(location)) || isInUse(target)) {
      if (disk.list(location).every((name) => name === MARKER_NAME || name === ".gitignore")) {
        disk.remove(location);
        makeLink(location, target);
      }
      return given;
    }
    disk.rename(target, `${target}.replaced-${fileTime(clock.now())}`);
  }

  const [inPlace, linked] = [
    { ...given, isLinked: false },
    { ...given, isLinked: true },
  ];
  if (isInReachOfGit(location, home) && !whyItMustStay(location)) {
    // Written first, so that the data is found if this process dies before it has made the link.
    writeRecord(linked);
    const mayCopy = () =>
      !isInUse(location) && !disk.stat(join(location, "herdctl.pid")) && hasRoomForCopy(disk, location, given.folder);
    if (renameOut(location, target) || (mayCopy() && (await copyOut(opening, location, target)))) {
      makeLink(location, target);
      disk.syncDirectory(given.folder);
      return linked;
    }
  }
  writeRecord(inPlace);
  return inPlace;
}

/** Why a link cannot take this folder's place. */
export function whyItMustStay(location: string): string | undefined {
  if (fs.statSync(location).dev !== fs.statSync(dirname(location)).dev) return "it is a mount point";
  if (basename(location) !== ".herdctl" && !fs.readdirSync(location).every(isOwnEntry))
    return "it holds other files too";
  return hasTrackedFiles(location) ? "git tracks files in it" : undefined;
}

/** False if the two are on different disks. Open files move with the folder, so the fleet may be running. */
function renameOut(location: string, target: string): boolean {
  try {
    fs.renameSync(location, target);
  } catch (error) {
    if (systemCode(error) === "EXDEV") return false;
    throw error;
  }
  // Link immediately, since a running process may still use the old path.
  bestEffort(() => fs.symlinkSync(target, location));
  return true;
}

/** False if the ledger was written to meanwhile. The folder is removed only when a whole copy of it is on disk. */
async function copyOut({ host: { disk } }: Opening, location: string, target: string): Promise<boolean> {
  const ledger = ledgerIn(location);
  const before = disk.stat(ledger);
  await copyFolder(location, target);
  const isMoved = await disk.withLock(ledger, () => {
    if (!isSameFile(disk.stat(ledger), before)) return false;
    fs.renameSync(location, leftoverOf(location));
    return true;
  });
  disk.remove(isMoved ? leftoverOf(location) : target);
  return isMoved;
}

/** The path of a folder that has been copied out and awaits removal. It remains if that was interrupted. */
export const leftoverOf = (location: string) => `${location}.moved-out`;

/** Whether the disk of `to` could take a copy of this folder, and not be nearly full afterwards. */
export function hasRoomForCopy(disk: Disk, folder: string, to: string): boolean {
  return shortageAt(disk, to, sizeOf(disk, [folder])) === undefined;
}

/** The copy gets its name only when it is whole and on disk. */
export async function copyFolder(from: string, to: string): Promise<void> {
  const draft = `${to}.copying`;
  const remove = () => fs.promises.rm(draft, { recursive: true, force: true });
  const filter = (path: string) => path !== `${ledgerIn(from)}.lock` && path !== join(from, "cache");
  await remove();
  try {
    await fs.promises.cp(from, draft, { recursive: true, preserveTimestamps: true, verbatimSymlinks: true, filter });
    // Not blocking, so this process keeps refreshing its lock. Otherwise another would take it and remove the draft.
    await exec("sync", []);
    fs.renameSync(draft, to);
  } finally {
    await remove();
  }
}
