import fs from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { askGit } from "../../adapters/ask-git.js";
import { systemCode } from "../../errors/base.js";
import { bestEffort } from "../../store/cache-file.js";
import type { FleetStore } from "../fleet-store.js";
import { exists, linkTarget } from "./paths.js";
import { readRecord, stampOf } from "./records.js";

/** Creates a git-ignored link from a fleet's location to its data. It replaces another link, but never a file or folder. */
export function makeLink(location: string, data: string): true {
  const target = linkTarget(location);
  excludeFromGit(location);
  if (target === data) return true;
  const draft = target ? `${location}.${process.pid}.tmp` : location;
  try {
    fs.symlinkSync(data, draft);
  } catch (error) {
    // Another process was making the same link.
    if (systemCode(error) !== "EEXIST" || linkTarget(location) !== data) throw error;
  }
  if (target) fs.renameSync(draft, location);
  return true;
}

/** The supervisor calls this, so that the documented paths work again soon after a `git clean`. */
export function restoreLink({ stateDir, location, recordFolder }: FleetStore): void {
  if (stateDir === location || !recordFolder || exists(location)) return;
  const record = readRecord(recordFolder);
  if (record?.location !== location || record.parentStamp !== stampOf(dirname(location))) return;
  // If the link is stashed, `git stash pop` restores it, and would fail if it already existed.
  const isStashed = git(dirname(location), "ls-tree", "refs/stash^3", "--", basename(location)) !== "";
  if (!isStashed) bestEffort(() => makeLink(location, stateDir));
}

export function hasTrackedFiles(folder: string): boolean {
  return git(folder, "ls-files") !== "";
}

/** A folder can ignore itself, but a link needs a line in the repository's own list, which is never committed. */
function excludeFromGit(link: string): void {
  const [file, prefix = ""] = git(dirname(link), "rev-parse", "--git-path", "info/exclude", "--show-prefix").split(
    "\n",
  );
  if (!file) return;
  const path = resolve(dirname(link), file);
  const pattern = `/${prefix}${basename(link)}`.replace(/[\\*?[ ]/g, "\\$&");
  bestEffort(() => {
    const text = fs.existsSync(path) ? fs.readFileSync(path, "utf8") : "";
    if (text.split("\n").includes(pattern)) return;
    fs.mkdirSync(dirname(path), { recursive: true });
    fs.appendFileSync(path, `${text === "" || text.endsWith("\n") ? "" : "\n"}${pattern}\n`);
  });
}

/** Runs git with the user's own settings, such as `safe.directory`. */
function git(cwd: string, ...words: string[]): string {
  return askGit(cwd, words, { HOME: process.env.HOME }) ?? "";
}
