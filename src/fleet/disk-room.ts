import { join } from "node:path";
import { DiskFullError } from "../errors/disk.js";
import { bestEffort } from "../store/cache-file.js";
import type { Disk } from "../store/disk.js";
import type { FleetStore } from "./store.js";

const LEAST_FREE_BYTES = 256_000_000;
/** In several files, since a disk can also run out of those. */
const RESERVE = { files: 16, bytesEach: 16 * 1024 };

/** Says so if the disk that holds this folder is nearly full. Its words stay the same while the free space changes. */
export function shortageAt(disk: Disk, folder: string): string | undefined {
  const space = bestEffort(() => disk.space(folder));
  if (!space) return undefined;
  const leastBytes = Math.min(LEAST_FREE_BYTES, space.totalBytes / 10);
  return space.freeBytes < leastBytes
    ? `the disk of ${folder} has under ${Math.ceil(leastBytes / 1e6)} MB free`
    : undefined;
}

export function refuseIfNearlyFull({ host: { disk }, stateDir }: FleetStore, workspace?: string): void {
  const shortage = shortageAt(disk, stateDir) ?? (workspace && shortageAt(disk, workspace));
  if (shortage) throw new DiskFullError(shortage);
}

/** Sets room aside, so that a job which fills the disk can still have its end recorded and its hooks run. */
export function keepReserve(store: FleetStore): void {
  const { disk } = store.host;
  const folder = reservePath(store);
  bestEffort(() => {
    if (!disk.makeDirectory(folder)) return;
    for (let file = 0; file < RESERVE.files; file++)
      disk.writeFile(join(folder, String(file)), Buffer.alloc(RESERVE.bytesEach));
  });
}

/** Whether there was any to release. */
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
