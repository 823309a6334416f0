import crypto from "node:crypto";
import fs from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import os from "node:os";
import { Random } from "../support/random.js";
import { systemError } from "./machine/disk.js";
import { DIRECTORIES, FILES } from "./site.js";

// Config loading and `locate()` read the disk without a host, and ids come from node:crypto. A run would then differ
// with the length of a temporary path, or by chance. So in the simulation's own process, both are answered from here.

let ids: Random;

export function seedIds(seed) {
  ids = new Random(seed, "ids");
}

export function sealOffTheRealWorld() {
  const exists = (path) => FILES.has(path) || DIRECTORIES.has(path);
  const existing = (path) => {
    if (!exists(path)) throw systemError("ENOENT", "stat", path);
    return path;
  };
  const statSync = (path, { throwIfNoEntry = true } = {}) => {
    if (!throwIfNoEntry && !exists(path)) return undefined;
    const isFile = FILES.has(existing(path));
    return { ino: path, size: FILES.get(path)?.length ?? 0, isFile: () => isFile, isDirectory: () => !isFile };
  };
  // The state directories are on the simulated disk, where nothing is a link.
  const realpathSync = Object.assign((path) => path, { native: (path) => path });
  const readFileSync = (path, encoding) => (encoding ? String : Buffer.from)(FILES.get(existing(path)));
  Object.assign(fs, { statSync, lstatSync: statSync, realpathSync, readFileSync });
  // A descriptor is what is left to read.
  const openSync = (path) => ({ rest: readFileSync(path) });
  const readSync = (file, buffer, offset) => {
    const count = file.rest.copy(buffer, offset);
    file.rest = file.rest.subarray(count);
    return count;
  };
  Object.assign(fs, { openSync, readSync, closeSync() {} });
  Object.assign(fs, { existsSync: exists, accessSync: existing });

  const hex = (length) => Array.from({ length }, () => ids.below(16).toString(16)).join("");
  crypto.randomUUID = () => [8, 4, 4, 4, 12].map(hex).join("-");
  crypto.randomInt = (limit) => ids.below(limit);
  os.hostname = () => "simulated";
  syncBuiltinESMExports();
}
