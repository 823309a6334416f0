import { dirname } from "node:path";
import { checksum } from "./commit-line.js";
import type { Disk } from "./disk.js";
import { NEWLINE } from "./lines.js";

// A JSON value with a checksum, for state that must stay out of a ledger. Every disk error is thrown.

export function writeJsonFile(disk: Disk, path: string, value: unknown): void {
  disk.makeDirectory(dirname(path));
  disk.replaceFile(path, withChecksum(JSON.stringify(value)));
}

/** Returns undefined if the file is missing, or was torn by a power cut. */
export function readJsonFile<Value>(disk: Disk, path: string): { value: Value; size: number } | undefined {
  const bytes = disk.readFile(path);
  const split = bytes?.indexOf(NEWLINE) ?? -1;
  if (!bytes || split < 0) return undefined;
  const json = bytes.subarray(split + 1);
  if (bytes.toString("latin1", 0, split) !== checksum(json)) return undefined;
  return { value: JSON.parse(json.toString()), size: json.length };
}

export function withChecksum(json: string): string {
  return `${checksum(json)}\n${json}`;
}
