import { basename, join } from "node:path";
import { FleetManagerError } from "../../errors/base.js";
import { fileTime } from "../../store/state-directory.js";
import { type FleetStore, isOwnEntry, RESET_PREFIX } from "../fleet-store.js";
import { livingProcessOf } from "./in-use.js";
import { MARKER_NAME, outsideHeadPath } from "./records.js";
import { safeguardsPath } from "./safeguards.js";

/** Gives a fleet an empty state. The old one is set aside in the folder that this returns, if there was any. */
export async function resetFleet(store: FleetStore): Promise<string | undefined> {
  const { host, stateDir, ledger, recordFolder } = store;
  const { disk } = host;
  const kept = disk.stat(stateDir) && (await disk.withLock(ledger.path, () => setAside(store)));
  // Done last, so that an interrupted reset is detected, and is never mistaken for a fleet with no history.
  if (recordFolder) for (const path of [safeguardsPath(recordFolder), outsideHeadPath(recordFolder)]) disk.remove(path);
  return kept;
}

function setAside(store: FleetStore): string | undefined {
  const { host, stateDir, location, ledger } = store;
  const { disk, clock } = host;
  const living = livingProcessOf(store);
  if (living) {
    const message = `Nothing was reset, since ${living} is running. Stop it first.`;
    throw new FleetManagerError(message, { code: "INVALID_STATE" });
  }

  // The default folder may also have herdctl's files, which would be imported again.
  const isState = (name: string) => basename(location) === ".herdctl" || isOwnEntry(name);
  const stays = (name: string) =>
    [".gitignore", MARKER_NAME, `${basename(ledger.path)}.lock`].includes(name) || name.startsWith(RESET_PREFIX);
  const names = disk.list(stateDir).filter((name) => isState(name) && !stays(name));
  if (names.length === 0) return undefined;
  const kept = join(stateDir, `${RESET_PREFIX}${fileTime(clock.now())}`);
  disk.makeDirectory(kept);
  for (const name of names) disk.rename(join(stateDir, name), join(kept, name));
  return kept;
}
