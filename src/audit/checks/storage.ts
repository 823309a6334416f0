import { accessSync, constants, statSync } from "node:fs";
import { dirname, join } from "node:path";
import { ledgerIn } from "../../adapters/open-ledger.js";
import { shellLine } from "../../adapters/shell.js";
import { shortageAt } from "../../state/disk-room.js";
import { bestEffort } from "../../store/cache-file.js";
import { systemDisk } from "../../store/system-disk.js";
import { type Check, checkOf, type Finding } from "./check.js";

const MEGABYTE = 1024 * 1024;
const LOW_SPACE_BYTES = 512 * MEGABYTE;

/** Checks permissions and free space. Directories that do not exist are skipped. */
export function storageChecks(directories: string[]): Check[] {
  const present = directories.filter((directory) => bestEffort(() => statSync(directory))?.isDirectory());
  const room = present.flatMap((directory) => {
    const space = bestEffort(() => systemDisk.space(directory));
    return space ? { directory, bytes: space.freeBytes, shortage: shortageAt(systemDisk, directory) } : [];
  });
  const inMegabytes = (bytes: number) => `${Math.floor(bytes / MEGABYTE)} MB`;
  const short = room
    .filter(({ bytes, shortage }) => shortage || bytes < LOW_SPACE_BYTES)
    .map(({ directory, bytes, shortage }) => ({
      detail: shortage ? `No job can start: ${shortage}` : `${inMegabytes(bytes)} is free for ${directory}`,
      fix: `herdbook prune --older-than 30d removes old job output, and du -sh ${shellLine([directory])}/* shows what herdbook uses`,
      isWarning: !shortage,
    }));
  const least =
    room.length > 0
      ? `at least ${inMegabytes(Math.min(...room.map(({ bytes }) => bytes)))} free`
      : "nothing is stored yet";
  return [
    checkOf("permissions", present.flatMap(permissionFindings), "private and writable"),
    checkOf("disk_space", short, least),
  ];
}

function permissionFindings(directory: string): Finding[] {
  const paths = [directory, ledgerIn(directory), join(directory, "jobs"), join(directory, "cache")];
  const modeOf = (path: string) => bestEffort(() => statSync(path))?.mode;
  return paths.flatMap((path): Finding[] => {
    const mode = modeOf(path);
    if (mode === undefined) return [];
    const isUsable = bestEffort(() => accessSync(path, constants.R_OK | constants.W_OK) ?? true);
    if (!isUsable)
      return [{ detail: `${path} cannot be both read and written`, fix: shellLine(["chmod", "u+rwX", path]) }];
    // The state directory itself may belong to a project, so herdbook leaves its permissions alone.
    const isExposed = path !== directory && mode & 0o077 && (modeOf(dirname(path)) ?? 0) & 0o011;
    return isExposed ? [{ detail: `${path} is open to other users`, fix: shellLine(["chmod", "go-rwx", path]) }] : [];
  });
}
