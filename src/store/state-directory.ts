import { join } from "node:path";
import type { Disk } from "./disk.js";

/** Makes a private directory for a ledger, which keeps itself out of git. */
export function prepareStateDirectory(disk: Disk, directory: string, ownEntries: string[]): void {
  const ignoreFile = join(directory, ".gitignore");
  if (disk.stat(ignoreFile)) return;
  disk.makeDirectory(directory);
  const own = [".gitignore", "ledger.jsonl", "cache", ...ownEntries];
  // A directory that holds other things too may be a project, whose files must stay as visible as they were.
  const isOurs = disk.list(directory).every((name) => own.some((entry) => name.startsWith(entry)));
  if (isOurs) disk.makePrivate(directory);
  disk.writeFile(ignoreFile, isOurs ? "*\n" : [...own, "ledger.jsonl.lock"].map((entry) => `/${entry}\n`).join(""));
}
