import { join } from "node:path";
import { DiskFullError } from "../errors/disk.js";
import { bestEffort } from "../store/cache-file.js";
import type { Disk } from "../store/disk.js";
import type { FleetStore } from "./fleet-store.js";

const LEAST_FREE_BYTES = 256_000_000;
const LEAST_FREE_FILES = 1000;
/** The reserve is split into several files, since a disk can also run out of inodes. */
const RESERVE = { files: 16, bytesEach: 16 * 1024 };

/**
 * Describes the shortage if this folder's disk is nearly full, or would be with `moreBytes` written to it.
 * The text stays the same while the free space changes, so that it is recorded only once.
 */
export function shortageAt(disk: Disk, folder: string, moreBytes = 0): string | undefined {
  const space = bestEffort(() => disk.space(folder));
  if (!space) return undefined;
  // A file system with no limit on its files gives zero for both counts.
  const { freeBytes, totalBytes, freeFiles = 0, totalFiles = 0 } = space;
  const leastBytes = Math.min(LEAST_FREE_BYTES, totalBytes / 10);
  const leastFiles = Math.min(LEAST_FREE_FILES, Math.ceil(totalFiles / 10));
  if (freeBytes - moreBytes < leastBytes)
    return `the disk of ${folder} has under ${Math.ceil(leastBytes / 1e6)} MB free`;
  return freeFiles < leastFiles ? `the disk of ${folder} has under ${leastFiles} inodes free` : undefined;
}

/** Checks the disk of the state directory, and the disks of these folders. */
export function refuseIfNearlyFull({ host: { disk }, stateDir }: FleetStore, ...folders: string[]): void {
  for (const folder of [stateDir, ...folders]) {
    const shortage = shortageAt(disk, folder);
    if (shortage) throw new DiskFullError(shortage);
  }
}

/** The total size of these paths in bytes, including the contents of folders. */
export function sizeOf(disk: Disk, paths: string[]): number {
  return paths.reduce((sum, path) => {
    const info = disk.stat(path);
    return sum + (info?.isDirectory ? sizeOf(disk, pathsIn(disk, path)) : (info?.size ?? 0));
  }, 0);
}

export function pathsIn(disk: Disk, folder: string): string[] {
  return disk.list(folder).map((name) => join(folder, name));
}

/** Reserves disk space, so that a job which fills the disk can still have its end recorded and its hooks run. */
export function keepReserve(store: FleetStore): void {
  const { disk } = store.host;
  const folder = reservePath(store);
  bestEffort(() => {
    if (!disk.makeDirectory(folder)) return;
    for (let file = 0; file < RESERVE.files; file++)
      disk.writeFile(join(folder, String(file)), Buffer.alloc(RESERVE.bytesEach));
  });
}

/** Returns whether there was a reserve to release. */
export function releaseReserve(store: FleetStore): boolean {
  const { disk } = store.host;
  const release = () => {
    if (!disk.stat(reservePath(store))) return false;
    disk.remove(reservePath(store));
    return true;
  };
  return bestEffort(release) ?? false;
}

function reservePath({ stateDir }: FleetStore): string {
  return join(stateDir, "cache", "reserve");
}
