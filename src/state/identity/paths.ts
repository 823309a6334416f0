import fs from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { lstat } from "../../adapters/lstat.js";
import { canonicalPath, locate } from "../../adapters/workspaces.js";
import { isWithin } from "../../projections/workspace.js";
import { isLinkedData } from "./records.js";

const MOST_LINKS = 40;

/** Resolves the links in the parent folders. The path itself may still be a link. */
export function inRealFolder(path: string): string {
  return join(canonicalPath(dirname(path)), basename(path));
}

/** True for any link too, even a dangling one. */
export function exists(path: string): boolean {
  return lstat(path) !== undefined;
}

/** Follows the links that a user has made, as far as a folder or the link that herdbook made. */
export function followAliases(path: string): string {
  let location = path;
  for (let links = 0; links < MOST_LINKS; links++) {
    const target = linkTarget(location);
    if (!target || isLinkedData(target)) break;
    location = inRealFolder(target);
  }
  return location;
}

export function linkTarget(path: string): string | undefined {
  const isLink = lstat(path)?.isSymbolicLink();
  return isLink ? resolve(dirname(path), fs.readlinkSync(path)) : undefined;
}

/** Whether `git clean` could remove this and would spare HERDBOOK_HOME. */
export function isInReachOfGit(path: string, home: string): boolean {
  const { workspace } = locate(dirname(path));
  return workspace.isRepository && !isWithin(canonicalPath(resolve(home)), workspace.path);
}
