import fs from "node:fs";
import { basename, dirname, isAbsolute, join } from "node:path";
import { systemCode } from "../errors/base.js";
import type { Workspace } from "../events/claims.js";

const MOST_LINKS = 40;

export interface Location {
  /** The path with links, `..` and letter case resolved, as far as it exists. */
  path: string;
  exists: boolean;
  workspace: Workspace;
}

/** The workspace that a path belongs to, whether or not the path exists yet. */
export function locate(given: string, cwd = "."): Location {
  // Not joined by `path`, which would cancel a `..` against a link before the link is followed.
  const base = () => (isAbsolute(cwd) ? cwd : `${currentDirectory()}/${cwd}`);
  const { path, exists } = canonical(isAbsolute(given) ? given : `${base()}/${given}`, MOST_LINKS);
  const directory = exists && !fs.statSync(path).isDirectory() ? dirname(path) : path;
  let root: string | undefined;
  for (let folder = directory; ; folder = dirname(folder)) {
    const kind = gitKindOf(folder);
    if (kind) root ??= folder;
    if (kind === "worktree")
      return { path, exists, workspace: { path: root ?? folder, isRepository: true, worktree: folder } };
    if (folder === "/")
      return { path, exists, workspace: { path: root ?? directory, isRepository: root !== undefined } };
  }
}

/** If the current directory has been deleted, only the shell's PWD still has its name. */
function currentDirectory(): string {
  return unlessAbsent(() => fs.realpathSync.native(".")) ?? process.env.PWD ?? process.cwd();
}

/** An absolute path with its links resolved, as far as it exists. */
export function canonicalPath(path: string): string {
  return canonical(path, MOST_LINKS).path;
}

function canonical(path: string, linksLeft: number): { path: string; exists: boolean } {
  const real = unlessAbsent(() => fs.realpathSync.native(path));
  if (real) return { path: storedCase(real), exists: true };
  const joined = join(canonical(dirname(path), linksLeft).path, basename(path));
  // A write through a link to a file that is not there yet lands where the link points.
  const target = linksLeft > 0 && unlessAbsent(() => fs.readlinkSync(joined));
  if (target) return canonical(isAbsolute(target) ? target : `${dirname(joined)}/${target}`, linksLeft - 1);
  return { path: joined, exists: false };
}

/** On Linux, `realpath` keeps the caller's letter case even on a disk that ignores it. */
function storedCase(path: string): string {
  const parent = dirname(path);
  if (parent === path) return path;
  const name = basename(path);
  const otherCase = name === name.toLowerCase() ? name.toUpperCase() : name.toLowerCase();
  const inodeOf = (entry: string) => fs.lstatSync(join(parent, entry), { bigint: true, throwIfNoEntry: false })?.ino;
  const twin = otherCase === name ? undefined : inodeOf(otherCase);
  if (twin === undefined || twin !== inodeOf(name)) return join(storedCase(parent), name);
  const folded = (entry: string) => entry.normalize().toLowerCase();
  return join(storedCase(parent), fs.readdirSync(parent).find((entry) => folded(entry) === folded(name)) ?? name);
}

/** A submodule's `.git` is a file too, but only a linked worktree's git directory has a `commondir`. */
function gitKindOf(folder: string): "repository" | "worktree" | undefined {
  const marker = join(folder, ".git");
  const stats = unlessAbsent(() => fs.statSync(marker, { throwIfNoEntry: false }));
  if (!stats) return undefined;
  // Sandboxes put an empty `.git` in folders that have none, to keep one from being made.
  if (stats.isDirectory()) return fs.existsSync(join(marker, "HEAD")) ? "repository" : undefined;
  const gitDirectory = stats.isFile() && /^gitdir: (.+?)\r?$/m.exec(fs.readFileSync(marker, "utf8"))?.[1];
  if (!gitDirectory) return undefined;
  const absolute = isAbsolute(gitDirectory) ? gitDirectory : join(folder, gitDirectory);
  const isLinked = fs.existsSync(absolute)
    ? fs.existsSync(join(absolute, "commondir"))
    : basename(dirname(absolute)) === "worktrees";
  return isLinked ? "worktree" : "repository";
}

function unlessAbsent<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    // `readlink` gives EINVAL for a path that is not a link.
    if (["ENOENT", "ENOTDIR", "EINVAL"].includes(systemCode(error) ?? "")) return undefined;
    throw error;
  }
}
