import type { Workspace } from "../events/claims.js";

/** By whole segments, so `repo` does not hold `repo2`. */
export function isWithin(path: string, parent: string): boolean {
  return path === parent || path.startsWith(parent.endsWith("/") ? parent : `${parent}/`);
}

/** Whether a lease on `outer` extends to `inner`. A lease on a repository does not cover its linked worktrees. */
export function covers(outer: Workspace, inner: Workspace): boolean {
  if (!isWithin(inner.path, outer.path)) return false;
  return !outer.isRepository || !inner.worktree || isWithin(outer.path, inner.worktree);
}

export function overlaps(a: Workspace, b: Workspace): boolean {
  return covers(a, b) || covers(b, a);
}

/** An absolute path, and then each folder above it. */
export function ancestorsOf(path: string): string[] {
  return path === "/" ? [path] : [path, ...ancestorsOf(path.slice(0, path.lastIndexOf("/")) || "/")];
}
