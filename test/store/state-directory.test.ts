import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { prepareStateDirectory } from "../../src/store/state-directory.js";
import { systemDisk } from "../../src/store/system-disk.js";
import { tempDirectory } from "../support/sandbox.js";

function prepare(directory, faultOf = (_path) => undefined) {
  const synced = [];
  const syncDirectory = (path) => {
    if (faultOf(path)) throw Object.assign(new Error(faultOf(path)), { code: faultOf(path), syscall: "fsync" });
    synced.push(path);
  };
  prepareStateDirectory({ ...systemDisk, syncDirectory }, directory, []);
  return synced;
}

test("the name of each new folder on the way to a ledger is synced, once", () => {
  const root = tempDirectory();
  const directory = join(root, "state/claims");
  expect(prepare(directory)).toEqual(expect.arrayContaining([root, join(root, "state")]));
  expect(prepare(directory)).toEqual([]);
});

test("a failed sync is made up for by the next command, and a folder that cannot be opened is passed over", () => {
  const root = tempDirectory();
  const directory = join(root, "state");
  expect(() => prepare(directory, (path) => path === root && "EIO")).toThrow("EIO");
  expect(prepare(directory, (path) => path === dirname(root) && "EACCES")).toContain(root);
});
