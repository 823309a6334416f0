import type { OpenFile } from "../store/disk.js";
import { readBlocks } from "../store/lines.js";

/** A longer line of an agent program's JSON is passed over. */
export const JSON_LINE_LIMITS = { readBytes: 256 * 1024, longestLine: 16 * 1024 * 1024 };

export type Json = Record<string, unknown>;

export function parseObject(line: string): Json | undefined {
  try {
    return asObject(JSON.parse(line));
  } catch {
    return undefined;
  }
}

/** The whole lines of a file from an offset on, a block at a time, with the offset after each block. */
export function* readWholeLines(file: OpenFile, start = 0): Generator<{ lines: string[]; end: number }> {
  for (const { bytes, offset, kind } of readBlocks(file, start, file.info().size, JSON_LINE_LIMITS)) {
    if (kind === "lines") yield { lines: bytes.toString().split("\n").slice(0, -1), end: offset + bytes.length };
  }
}

// What another program wrote is read field by field: one odd value must not hide the rest of its line.
export const asObject = (value: unknown): Json | undefined =>
  typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Json) : undefined;
export const asObjects = (value: unknown): Json[] => (Array.isArray(value) ? value.filter(asObject) : []);
export const asText = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
export const asNumber = (value: unknown): number | undefined =>
  typeof value === "number" && Number.isFinite(value) ? value : undefined;
