import { renameSync, rmSync, statSync, utimesSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { loadFleet } from "../../src/config/load.js";
import { cachedOutline, cacheOutline } from "../../src/config/outline-cache.js";
import { systemDisk } from "../../src/store/system-disk.js";
import { sandbox } from "../support/sandbox.js";

const LONG_AFTER = Date.now() + 3_600_000;

async function loaded() {
  const box = sandbox({ agents: [{ path: "a.yaml" }] });
  box.write("a.yaml", "name: a\nworking_directory: ${FOLDER:-one}\nschedules: { s: { cron: 0 9 * * * } }\n");
  box.write("b.yaml", "name: b\nworking_directory: ${FOLDER:-one}\nschedules: { s: { cron: 0 9 * * * } }\n");
  const fleet = await loadFleet(box.path("herdctl.yaml"));
  return {
    box,
    store: (loadedFromMs) => cacheOutline(systemDisk, box.path(".herdctl"), fleet, loadedFromMs),
    names: () => [...(cachedOutline(systemDisk, box.path(".herdctl"), box.path("herdctl.yaml"))?.agents.keys() ?? [])],
  };
}

test.each([
  [
    "is edited with its size and time kept",
    async (box) => {
      const { atime, mtime, ctimeMs } = statSync(box.path("a.yaml"));
      await vi.waitUntil(() => {
        box.write("a.yaml", box.read("b.yaml"));
        utimesSync(box.path("a.yaml"), atime, mtime);
        return statSync(box.path("a.yaml")).ctimeMs > ctimeMs;
      });
    },
  ],
  ["is replaced", (box) => renameSync(box.path("b.yaml"), box.path("a.yaml"))],
  ["is removed", (box) => rmSync(box.path("a.yaml"))],
  ["appears", (box) => box.write(".env", "FOLDER=two")],
  ["uses a variable that changes", () => vi.stubEnv("FOLDER", "two")],
  ["has a cron, and the machine's zone changes", () => vi.stubEnv("TZ", "Pacific/Chatham")],
])("the cached outline is dropped when a file %s", async (_, change) => {
  const { box, store, names } = await loaded();
  store(LONG_AFTER);
  expect(names()).toEqual(["a"]);
  await change(box);
  expect(names()).toEqual([]);
  vi.unstubAllEnvs();
});

test("no outline is cached from files that are new, or that changed while they were loaded", async () => {
  const { box, store, names } = await loaded();
  store(statSync(box.path("a.yaml")).ctimeMs + 1000);
  expect(names()).toEqual([]);
  rmSync(box.path("a.yaml"));
  store(LONG_AFTER);
  expect(names()).toEqual([]);
});
