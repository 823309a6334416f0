import { dirname, join, relative } from "node:path";
import { isWithin } from "../../projections/workspace.js";

/** A path of this machine, and where a container sees it. */
export interface Mount {
  source: string;
  target: string;
  isReadOnly: boolean;
}

/** A container's access to a real path on the host, whichever mount leads to it. */
export interface Guard {
  path: string;
  access: "hidden" | "read" | "write";
  /** A file to show in its place. */
  substitute?: string;
}

export interface GuardMount extends Mount {
  isHidden: boolean;
}

export const isBelow = (path: string, parent: string) => path !== parent && isWithin(path, parent);

/**
 * The mounts that enforce the guards inside `mounts`, whose sources are real paths. `taken` has the target of every
 * mount that the container already has, of any kind. If the operator mounts a guarded path itself, it is left alone.
 */
export function guardMounts(mounts: Mount[], guards: Guard[], taken: string[]): GuardMount[] {
  return mounts.flatMap((mount) => {
    const targetOf = (path: string) => join(mount.target, relative(mount.source, path));
    const isShadowed = (path: string) =>
      taken.some((target) => isBelow(target, mount.target) && isWithin(targetOf(path), target));
    const inside = guards.filter(({ path }) => isBelow(path, mount.source) && !isShadowed(path));
    const hidden = inside.filter(({ access }) => access === "hidden");
    // If a path has two guards, `hidden` wins, and otherwise the later one.
    const effective = [...inside, ...hidden].filter(({ path }) => !hidden.some((outer) => isBelow(path, outer.path)));
    const byPath = new Map(effective.map((guard) => [guard.path, guard]));

    // Mount each folder above a guard too. Otherwise a job could rename it, leaving the path unguarded next time.
    const paths = [...byPath.keys()].flatMap((path) => (mount.isReadOnly ? path : pathsBetween(mount.source, path)));
    return [...new Set(paths)].map((path) => {
      const nearest = pathsBetween(mount.source, path).findLast((above) => byPath.has(above));
      const access = byPath.get(nearest ?? "")?.access ?? "write";
      return {
        source: byPath.get(path)?.substitute ?? path,
        target: targetOf(path),
        isReadOnly: mount.isReadOnly || access !== "write",
        isHidden: access === "hidden",
      };
    });
  });
}

/** From just below `top` down to `path` itself. */
function pathsBetween(top: string, path: string): string[] {
  return path === top ? [] : [...pathsBetween(top, dirname(path)), path];
}
