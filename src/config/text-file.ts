import { closeSync, openSync, readSync } from "node:fs";
import { systemCode, toError } from "../errors/base.js";

const LARGEST_FILE_BYTES = 8 * 1024 * 1024;
const utf8 = new TextDecoder("utf-8", { fatal: true });
/** Shared by all reads, since a fleet may have thousands of small files. */
const firstBlock = Buffer.allocUnsafe(64 * 1024);

/** A file's text, or why it cannot be read, worded to follow its name. */
export type FileContent = { text: string } | { fault: string; isAbsent?: boolean };

export function readTextFile(path: string, largestBytes = LARGEST_FILE_BYTES): FileContent {
  try {
    const bytes = readBytes(path, largestBytes + 1);
    if (bytes.length > largestBytes) return { fault: `is larger than the limit of ${largestBytes / 2 ** 20} MB` };
    return { text: utf8.decode(bytes) };
  } catch (error) {
    const code = systemCode(error);
    if (code === "ENOENT") return { fault: "does not exist", isAbsent: true };
    if (code === "EISDIR") return { fault: "is a folder, not a file", isAbsent: true };
    return { fault: code ? `cannot be read: ${toError(error).message}` : "is not UTF-8 text: save it as UTF-8" };
  }
}

/** To the end of the file, or until there are at least `enough`. The result is valid until the next call. */
function readBytes(path: string, enough: number): Buffer {
  const file = openSync(path, "r");
  try {
    for (let buffer = firstBlock, size = 0; ;) {
      const count = readSync(file, buffer, size, buffer.length - size, null);
      size += count;
      if (count === 0 || size >= enough) return buffer.subarray(0, size);
      if (size === buffer.length) buffer = Buffer.concat([buffer], size * 4);
    }
  } finally {
    closeSync(file);
  }
}
