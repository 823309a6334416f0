import { bestEffort } from "../store/cache-file.js";
import { type Disk, type OpenFile, withFile } from "../store/disk.js";
import { readBlocks } from "../store/lines.js";

/** A longer line of an agent program's JSON is passed over. */
export const JSON_LINE_LIMITS = { readBytes: 256 * 1024, longestLine: 16 * 1024 * 1024, skipsOverlong: true };

export type Json = Record<string, unknown>;

export function parseObject(line: string): Json | undefined {
  try {
    return asObject(JSON.parse(line));
  } catch {
    return undefined;
  }
}

/** The lines of a file from an offset on, a block at a time, with the offset after each block. A torn last line is left. */
export function* readWholeLines(file: OpenFile, start = 0): Generator<{ lines: string[]; end: number }> {
  for (const { bytes, end, kind } of readBlocks(file, start, file.info().size, JSON_LINE_LIMITS)) {
    if (kind === "overlong") continue;
    const text = bytes.toString();
    if (kind === "lines") yield { lines: text.split("\n").slice(0, -1), end };
    else if (parseObject(text)) yield { lines: [text], end };
  }
}

/** The records of a file whose lines hold this text, which spares parsing the rest. None if it cannot be read. */
export function recordsWith(disk: Disk, path: string, text: string): Json[] {
  const records: Json[] = [];
  bestEffort(() =>
    withFile(disk, path, (file) => {
      for (const { lines } of readWholeLines(file)) {
        records.push(...asObjects(lines.filter((line) => line.includes(text)).map(parseObject)));
      }
    }),
  );
  return records;
}

// What another program wrote is read field by field: one odd value must not hide the rest of its line.
export const asObject = (value: unknown): Json | undefined =>
  typeof value === "object" && value !== null && !Array.isArray(value) ? (value as Json) : undefined;
export const asObjects = (value: unknown): Json[] => (Array.isArray(value) ? value.filter(asObject) : []);
export const asText = (value: unknown): string | undefined => (typeof value === "string" ? value : undefined);
export const asNumber = (value: unknown): number | undefined =>
  typeof value === "number" && Number.isFinite(value) ? value : undefined;
