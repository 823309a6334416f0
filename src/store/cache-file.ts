import { dirname } from "node:path";
import { systemCode } from "../errors/base.js";
import type { Disk } from "./disk.js";
import { readJsonFile, withChecksum } from "./json-file.js";

/** Ignores system errors. Caches are disposable, so the work goes on if one cannot be read or written. */
export function bestEffort<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch (error) {
    if (systemCode(error)) return undefined;
    throw error;
  }
}

/** True if it was stored. */
export function storeCache(disk: Disk, path: string, content: Buffer | string): boolean {
  const stored = bestEffort(() => {
    disk.makeDirectory(dirname(path));
    disk.replaceFile(path, content);
    return true;
  });
  return stored ?? false;
}

/** Stores JSON with a checksum, and returns its size. State that cannot be rebuilt needs `writeJsonFile`. */
export function storeJsonCache(disk: Disk, path: string, value: unknown): number {
  const json = JSON.stringify(value);
  storeCache(disk, path, withChecksum(json));
  return json.length;
}

/** What `storeJsonCache` stored, unless it is gone or corrupt. */
export function loadJsonCache<Value>(disk: Disk, path: string): { value: Value; size: number } | undefined {
  return bestEffort(() => readJsonFile<Value>(disk, path));
}
