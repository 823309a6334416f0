import { dirname, join } from "node:path";
import { systemCode } from "../errors/base.js";
import { isoTime } from "../events/commit.js";
import type { Disk } from "./disk.js";

/** Ignored on sync: this user cannot just have added to a folder that is unopenable, or has no fsync. */
const UNSYNCABLE = ["EACCES", "EPERM", "EINVAL", "ENOTSUP", "EROFS"];

export const LEDGER_ENTRIES = [".gitignore", "ledger.jsonl", "ledger.head", "cache"];

/** Whether a name is a state entry, or is derived from one, such as `ledger.jsonl.lock`. */
export function isStateEntry(name: string, ownEntries: string[]): boolean {
  return [...LEDGER_ENTRIES, ...ownEntries].some(
    (entry) => name === entry || name.startsWith(entry.endsWith("-") ? entry : `${entry}.`),
  );
}

/** Makes a private directory for a ledger, which keeps itself out of git. */
export function prepareStateDirectory(disk: Disk, directory: string, ownEntries: string[]): void {
  const ignoreFile = join(directory, ".gitignore");
  if (disk.stat(ignoreFile)) return;
  disk.makeDirectory(directory);
  // This comes before writing the ignore file, whose presence means that the setup is complete.
  syncParents(disk, directory);
  const own = [...LEDGER_ENTRIES, ...ownEntries];
  // A directory that holds other things too may be a project, whose files must stay as visible as they were.
  const isOurs = disk.list(directory).every((name) => isStateEntry(name, ownEntries));
  if (isOurs) disk.makePrivate(directory);
  disk.writeFile(ignoreFile, isOurs ? "*\n" : [...own, "ledger.jsonl.lock"].map((entry) => `/${entry}\n`).join(""));
}

/** Even a synced ledger can be lost if the entry for its folder, or for a new parent folder, is not on disk. */
function syncParents(disk: Disk, directory: string): void {
  for (let folder = directory; folder !== dirname(folder); folder = dirname(folder)) {
    try {
      disk.syncDirectory(dirname(folder));
    } catch (error) {
      if (!UNSYNCABLE.includes(systemCode(error) ?? "")) throw error;
    }
  }
}

/** An instant as part of a file's name, such as `20270105T031507123Z`. */
export function fileTime(ms: number): string {
  return isoTime(ms).replace(/[-:.]/g, "");
}
