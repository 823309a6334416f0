import { utimesSync } from "node:fs";
import { join, resolve } from "node:path";
import { herdbookHome } from "../../config/home.js";
import { bestEffort } from "../../store/cache-file.js";
import { checksum } from "../../store/commit-line.js";
import { systemDisk as disk } from "../../store/system-disk.js";
import { type Entry, entryScript, LOADER_FILE, PACK_FILE } from "./pack.js";
import { runningBuild } from "./running-build.js";

const MOST_COPIES = 5;

/**
 * A script that runs the current build from a copy under HERDBOOK_HOME, so that it outlasts the package. Whatever is missing
 * or damaged there is written again from memory. Nothing if it cannot be written.
 */
export function copiedScript(entry: Entry): string | undefined {
  const build = runningBuild();
  const copies = resolve(herdbookHome(process.env), "builds");
  const folder = join(copies, checksum(`${build.id} ${build.folder}`));
  const files = {
    [PACK_FILE]: build.pack,
    [LOADER_FILE]: Buffer.from(build.text(LOADER_FILE)),
    [`${entry}.cjs`]: Buffer.from(entryScript(entry, build.folder)),
  };
  return bestEffort(() => {
    if (disk.makeDirectory(folder)) removeOldCopies(copies);
    else bestEffort(() => utimesSync(folder, new Date(), new Date()));
    for (const [name, content] of Object.entries(files)) {
      if (!disk.readFile(join(folder, name))?.equals(content)) disk.replaceFile(join(folder, name), content);
    }
    return join(folder, `${entry}.cjs`);
  });
}

/** Keeps the most recently used. A process that has started from a copy no longer needs it. */
function removeOldCopies(copies: string): void {
  const folders = disk
    .list(copies)
    .map((name) => ({ path: join(copies, name), usedMs: disk.stat(join(copies, name))?.modifiedMs ?? 0 }))
    .sort((a, b) => b.usedMs - a.usedMs);
  for (const { path } of folders.slice(MOST_COPIES)) disk.remove(path);
}
