import { basename, dirname, join, relative, resolve } from "node:path";
import { execSync } from "../../adapters/exec.js";
import { lstat } from "../../adapters/lstat.js";
import { canonicalPath } from "../../adapters/workspaces.js";
import { isWithin } from "../../projections/workspace.js";
import { bestEffort } from "../../store/cache-file.js";
import type { Disk } from "../../store/disk.js";
import type { Guard, Mount } from "./guards.js";

// Git on the host runs commands from a repository's config and hooks, so a container gets those read-only.
// Everything else read here is untrusted, since an earlier job may have written it. No symlink is followed, and a
// `gitdir` pointer counts only if its target points back.

/** What git needs in a container, for one mounted folder. */
export interface GitLayout {
  mounts: Mount[];
  guards: Guard[];
  /** Writable git directories in which a `commondir` file would send the host's git to another config. */
  repositories: string[];
}

const CONFIG_FILES = ["config", "config.worktree"];
/** Files that belong to the main work tree, which a job in a linked work tree does not need to write. */
const MAIN_WORK_TREE_FILES = ["HEAD", "index", "modules"];

/** Undefined unless the folder is a work tree's root. `keep` stores a file for the job, and returns its path. */
export function gitLayout(disk: Disk, checkout: Mount, keep: (content: string) => string): GitLayout | undefined {
  const located = locateGitDirectory(disk, checkout.source);
  if (!located) return undefined;
  const { own, common } = located;
  const isOutside = !isWithin(common, checkout.source);
  const mounts = isOutside ? [{ ...checkout, source: common, target: join("/git", checkout.target) }] : [];
  const inContainer = (path: string) => {
    const { source, target } = mounts.find((mount) => isWithin(path, mount.source)) ?? checkout;
    return join(target, relative(source, path));
  };

  const guards: Guard[] = [];
  const protect = (folder: string, names: string[]) =>
    guards.push(...names.flatMap((name) => guardOf(join(folder, name), "read")));
  const rewrite = (path: string, content: string) => {
    if (kindOf(path) === "file") guards.push({ path, access: "read", substitute: keep(content) });
  };

  const submodules = submodulesOf(disk, own);
  const repositories = [common, ...submodules];
  for (const repository of repositories) {
    if (!checkout.isReadOnly) makeMissingSettings(disk, repository, repository === common ? own : repository);
    // With `worktrees` writable, `git worktree prune` would drop each one, since the container cannot see their files.
    protect(repository, [...CONFIG_FILES, "hooks", "worktrees"]);
  }
  if (own !== common) {
    guards.push(...guardOf(own, "write"));
    protect(own, ["commondir", "config.worktree"]);
    protect(common, MAIN_WORK_TREE_FILES);
    rewrite(join(own, "gitdir"), `${join(checkout.target, ".git")}\n`);
  }

  // A work tree and a separate git directory refer to each other by host paths, which are wrong in the container.
  const pointTo = (gitDirectory: string, workTree: string) =>
    rewrite(join(workTree, ".git"), `gitdir: ${inContainer(gitDirectory)}\n`);
  pointTo(own, checkout.source);
  for (const gitDirectory of isOutside ? [own, ...submodules] : []) {
    const setting = workTreeSetting(gitDirectory);
    if (!setting || !isWithin(setting.workTree, checkout.source)) continue;
    if (gitDirectory !== own) pointTo(gitDirectory, setting.workTree);
    const value = JSON.stringify(inContainer(setting.workTree));
    rewrite(setting.file, `${disk.readFile(setting.file)}\n[core]\n\tworktree = ${value}\n`);
  }
  const exposed = repositories.filter((path) => !checkout.isReadOnly && !kindOf(join(path, "commondir")));
  return { mounts, guards, repositories: exposed };
}

/** `own` has the work tree's HEAD and index, and `common` its objects, refs and settings. */
function locateGitDirectory(disk: Disk, root: string): { own: string; common: string } | undefined {
  const marker = join(root, ".git");
  if (kindOf(marker) === "folder") return kindOf(join(marker, "HEAD")) ? { own: marker, common: marker } : undefined;
  const pathIn = (file: string) => {
    const text = kindOf(file) === "file" && disk.readFile(file)?.toString();
    return text ? canonicalPath(resolve(dirname(file), text.replace(/^gitdir: |[\r\n]+$/g, ""))) : undefined;
  };
  const own = bestEffort(() => pathIn(marker));
  if (!own || own === root || !kindOf(join(own, "HEAD"))) return undefined;
  if (isWithin(own, root)) return { own, common: own };
  const common = dirname(dirname(own));
  const isLinked = basename(dirname(own)) === "worktrees" && kindOf(join(common, "HEAD"));
  if (isLinked && pathIn(join(own, "gitdir")) === marker) return { own, common };
  return workTreeSetting(own)?.workTree === root ? { own, common: own } : undefined;
}

/** The git directories of all submodules, at any depth. A submodule's name may contain slashes. */
function submodulesOf(disk: Disk, gitDirectory: string): string[] {
  const search = (folder: string): string[] => {
    if (kindOf(folder) !== "folder") return [];
    if (kindOf(join(folder, "HEAD")) === "file") return [folder, ...submodulesOf(disk, folder)];
    return disk.list(folder).flatMap((name) => search(join(folder, name)));
  };
  return search(join(gitDirectory, "modules"));
}

/** Creates missing hooks and config paths. They could not be mounted read-only, so the job could create them. */
function makeMissingSettings(disk: Disk, repository: string, own: string): void {
  const config = join(repository, "config");
  if (!lstat(join(repository, "hooks"))) disk.makeDirectory(join(repository, "hooks"));
  if (kindOf(config) !== "file" || !/worktreeConfig/i.test(String(disk.readFile(config)))) return;
  for (const folder of [repository, own])
    if (!lstat(join(folder, "config.worktree"))) disk.writeFile(join(folder, "config.worktree"), "");
}

/** `core.worktree`, and the file that sets it. */
function workTreeSetting(gitDirectory: string): { file: string; workTree: string } | undefined {
  for (const file of CONFIG_FILES.map((name) => join(gitDirectory, name)).reverse()) {
    if (kindOf(file) !== "file") continue;
    const words = ["config", "--null", "--file", file, "core.worktree"];
    const value = execSync("git", words, { cwd: "/" }).stdout;
    if (value) return { file, workTree: canonicalPath(resolve(gitDirectory, value.slice(0, -1))) };
  }
  return undefined;
}

function guardOf(path: string, access: Guard["access"]): Guard[] {
  return kindOf(path) ? [{ path, access }] : [];
}

/** Undefined for a symlink, which the engine would follow to wherever a job has pointed it. */
function kindOf(path: string): "file" | "folder" | undefined {
  const stats = lstat(path);
  if (stats?.isDirectory()) return "folder";
  return stats?.isFile() ? "file" : undefined;
}
