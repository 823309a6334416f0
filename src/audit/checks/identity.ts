import { dirname } from "node:path";
import { ledgerIn } from "../../adapters/open-ledger.js";
import { shellLine } from "../../adapters/shell.js";
import { type Environment, herdbookHome } from "../../config/home.js";
import type { FleetStore } from "../../state/fleet-store.js";
import { hasRoomForCopy, whyItMustStay } from "../../state/identity/move-out.js";
import { exists, isInReachOfGit, linkTarget } from "../../state/identity/paths.js";
import { listRecords } from "../../state/identity/records.js";
import { type Check, checkOf, type Finding } from "./check.js";

/** Whether the fleet's state is safe from git, and whether any fleet's data has outlived its folder. */
export function stateLocationCheck(store: FleetStore, env: Environment): Check {
  const { stateDir, location } = store;
  const home = herdbookHome(env);
  const abandoned = listRecords(home)
    .filter((record) => record.isLinked && record.folder !== store.recordFolder && !exists(dirname(record.location)))
    .map(({ folder, location: was }) => ({
      detail: `${folder} has the data of a fleet in ${dirname(was)}, which is gone`,
      fix: `If that folder was moved, run herdbook status in it. If not: ${shellLine(["rm", "-r", folder])}`,
      isWarning: true,
    }));
  const passed = stateDir === location ? location : `${location}, a link to ${stateDir}`;
  return checkOf("state_location", [...ownFindings(store, home), ...abandoned], passed);
}

function ownFindings({ host, stateDir, location }: FleetStore, home: string): Finding[] {
  if (!exists(location) || linkTarget(location)) return [];
  if (stateDir !== location) {
    const detail = `${location} is a folder, and is not used: the fleet's data is in ${stateDir}`;
    return [
      { detail, fix: "Move that folder away. If it is a backup to restore, stop the fleet instead", isWarning: true },
    ];
  }
  if (!isInReachOfGit(ledgerIn(location), home)) return [];
  const finding = (why: string, fix: string) => [
    { detail: `\`git clean -x\` would erase ${location}, which cannot be moved out of its repository ${why}`, fix },
  ];
  const reason = whyItMustStay(location);
  if (reason)
    return finding(`since ${reason}`, "Stop the fleet, move its files to an empty folder, and name that with --state");
  if (!hasRoomForCopy(host.disk, location, home))
    return finding(
      `since ${home} has no room for it`,
      "Prune old output, or set HERDBOOK_HOME to a folder on a larger disk",
    );
  return finding("while it is in use", "Let its jobs end, and run: herdbook stop && herdbook start");
}
