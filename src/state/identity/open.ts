import { dirname, resolve } from "node:path";
import type { Host } from "../../adapters/host.js";
import { type Environment, herdbookHome } from "../../config/home.js";
import { systemCode } from "../../errors/base.js";
import { FleetManagerStateDirError } from "../../errors/fleet.js";
import { FleetStore } from "../fleet-store.js";
import { followAliases, inRealFolder, isInReachOfGit, linkTarget } from "./paths.js";
import { dataOf, type FleetRecord, isLinkedData, placeOf, readMarker, readRecord, stampOf } from "./records.js";

/**
 * Opens the store of the fleet with this state directory. It handles a fleet that has been copied, moved,
 * restored or cleaned by git. Nothing is created for a fleet that has no state yet, until `prepare()`.
 */
export async function openFleetStore(host: Host, named: string, env: Environment, caller: string): Promise<FleetStore> {
  try {
    const path = inRealFolder(resolve(named));
    const home = herdbookHome(env);
    const record = settledRecord(path, home);
    if (record) return new FleetStore(host, placeOf(record), caller);
    return await (await import("./settle.js")).settle({ host, path, home, caller });
  } catch (error) {
    throw systemCode(error) ? new FleetManagerStateDirError(resolve(named), error) : error;
  }
}

/** Returns the fleet's record if it matches what is on disk. This is the fast path for nearly every command. */
function settledRecord(path: string, home: string): FleetRecord | undefined {
  const location = followAliases(path);
  if (isLinkedData(location)) {
    const record = readRecord(dirname(location));
    return record && { ...record, isLinked: true };
  }
  const marker = readMarker(location);
  const record = marker && readRecord(marker.record);
  if (record?.location !== location || marker?.location !== location) return undefined;
  if (record.parentStamp !== stampOf(dirname(location))) return undefined;
  if (path !== location && isInReachOfGit(path, home) && !record.aliases?.includes(path)) return undefined;
  const target = linkTarget(location);
  return (record.isLinked ? target === dataOf(record) : !target && !isInReachOfGit(location, home))
    ? record
    : undefined;
}
