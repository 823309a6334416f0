import { join } from "node:path";
import { lstat } from "../../adapters/lstat.js";
import type { RunFolder } from "../../adapters/processes/run-folder.js";
import type { Disk } from "../../store/disk.js";
import { readJsonFile, writeJsonFile } from "../../store/json-file.js";

// A file named `commondir` makes git take its config and hooks from elsewhere. Git must be able to add files to its
// directory, and no mount can forbid one name, so such a file is looked for afterwards.

/** Notes the git directories that a job's container can write to, and that have no such file. */
export function keepRepositories(disk: Disk, folder: RunFolder, gitDirectories: string[]): void {
  writeJsonFile(disk, folder.input("repositories"), gitDirectories);
}

/** Removes any `commondir` files that the job added, and returns their paths. */
export function removeRedirects(disk: Disk, folder: RunFolder): string[] {
  const gitDirectories = readJsonFile<string[]>(disk, folder.input("repositories"))?.value ?? [];
  const added = gitDirectories.map((path) => join(path, "commondir")).filter((path) => lstat(path));
  for (const path of added) disk.remove(path);
  return added;
}
