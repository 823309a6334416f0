import { dirname } from "node:path";
import { systemCode } from "../errors/base.js";
import { checksum } from "./commit-line.js";
import type { Disk } from "./disk.js";
import { NEWLINE } from "./lines.js";

/** Caches are disposable: where the disk refuses one, the work goes on without it. */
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

/** Stores JSON behind its checksum, and gives its size. */
export function storeJsonCache(disk: Disk, path: string, value: unknown): number {
  const json = JSON.stringify(value);
  storeCache(disk, path, `${checksum(json)}\n${json}`);
  return json.length;
}

/** What `storeJsonCache` stored, unless it is gone or corrupt. */
export function loadJsonCache<Value>(disk: Disk, path: string): { value: Value; size: number } | undefined {
  const bytes = bestEffort(() => disk.readFile(path));
  const split = bytes?.indexOf(NEWLINE) ?? -1;
  if (!bytes || split < 0) return undefined;
  const json = bytes.subarray(split + 1);
  if (bytes.toString("latin1", 0, split) !== checksum(json)) return undefined;
  return { value: JSON.parse(json.toString()), size: json.length };
}
