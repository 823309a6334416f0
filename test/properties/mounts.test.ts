import { dirname, join, relative } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { isWithin } from "../../src/projections/workspace.js";
import { guardMounts, isBelow } from "../../src/runtimes/containers/guards.js";

const pathOf = (root, maxLength) =>
  fc.array(fc.constantFrom("a", "ab", "b"), { maxLength }).map((names) => join(root, ...names));
const mounts = fc.uniqueArray(
  fc.record({ source: pathOf("/host", 2), target: pathOf("/inside", 2), isReadOnly: fc.boolean() }),
  { selector: ({ target }) => target, minLength: 1, maxLength: 4 },
);
const guards = fc.array(fc.record({ path: pathOf("/host", 4), access: fc.constantFrom("hidden", "read", "write") }));

/** As an engine resolves it: the deepest mount at or above a path decides what is there. */
const mountAt = (all, path) =>
  all.filter(({ target }) => isWithin(path, target)).sort((a, b) => b.target.length - a.target.length)[0];

test("no mount shows a hidden path, or lets a folder above it be renamed, or gains the right to write", async () => {
  await fc.assert(
    fc.property(mounts, guards, (given, wanted) => {
      const added = guardMounts(
        given,
        wanted,
        given.map(({ target }) => target),
      );
      const all = [...given, ...added];
      expect(new Set(all.map(({ target }) => target)).size).toBe(all.length);
      for (const { target, isReadOnly } of added) expect(isReadOnly || !mountAt(given, target).isReadOnly).toBe(true);

      for (const mount of given) {
        for (const { path } of wanted.filter(({ access }) => access === "hidden")) {
          const inside = join(mount.target, relative(mount.source, path));
          if (!isBelow(path, mount.source) || mountAt(given, inside) !== mount) continue;
          const cover = mountAt(all, inside);
          expect(cover).toMatchObject({ isHidden: true, isReadOnly: true });
          for (let above = dirname(cover.target); isBelow(above, mount.target); above = dirname(above)) {
            const holder = mountAt(all, above);
            expect(holder.target === above || holder.isReadOnly).toBe(true);
          }
        }
      }
    }),
    { numRuns: 500 },
  );
});
