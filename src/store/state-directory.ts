import { dirname, join } from "node:path";
import { systemCode } from "../errors/base.js";
import type { Disk } from "./disk.js";

/** A folder that cannot be opened, or whose file system has no fsync, is not one that this user has just added to. */
const UNSYNCABLE = ["EACCES", "EPERM", "EINVAL", "ENOTSUP", "EROFS"];

/** Makes a private directory for a ledger, which keeps itself out of git. */
export function prepareStateDirectory(disk: Disk, directory: string, ownEntries: string[]): void {
  const ignoreFile = join(directory, ".gitignore");
  if (disk.stat(ignoreFile)) return;
  disk.makeDirectory(directory);
  // Before the ignore file, which is the sign that all this is done.
  syncParents(disk, directory);
  const own = [".gitignore", "ledger.jsonl", "ledger.head", "cache", ...ownEntries];
  // A directory that holds other things too may be a project, whose files must stay as visible as they were.
  const isOurs = disk.list(directory).every((name) => own.some((entry) => name.startsWith(entry)));
  if (isOurs) disk.makePrivate(directory);
  disk.writeFile(ignoreFile, isOurs ? "*\n" : [...own, "ledger.jsonl.lock"].map((entry) => `/${entry}\n`).join(""));
}

/** A synced ledger is lost with its folder if the name of that, or of any new one above it, is not on disk. */
function syncParents(disk: Disk, directory: string): void {
  for (let folder = directory; folder !== dirname(folder); folder = dirname(folder)) {
    try {
      disk.syncDirectory(dirname(folder));
    } catch (error) {
      if (!UNSYNCABLE.includes(systemCode(error) ?? "")) throw error;
    }
  }
}
