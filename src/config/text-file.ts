import { readFileSync, statSync } from "node:fs";
import { systemCode, toError } from "../errors/base.js";

const LARGEST_FILE_BYTES = 8 * 1024 * 1024;
const utf8 = new TextDecoder("utf-8", { fatal: true });

/** A file's text, or why it cannot be had, worded to follow its name. */
export type FileContent = { text: string } | { fault: string; isAbsent?: boolean };

export function readTextFile(path: string, largestBytes = LARGEST_FILE_BYTES): FileContent {
  try {
    const stats = statSync(path);
    if (stats.isDirectory()) return { fault: "is a folder, not a file", isAbsent: true };
    if (stats.size > largestBytes) return { fault: `is larger than the limit of ${largestBytes / 2 ** 20} MB` };
    return { text: utf8.decode(readFileSync(path)) };
  } catch (error) {
    const code = systemCode(error);
    if (code === "ENOENT") return { fault: "does not exist", isAbsent: true };
    return { fault: code ? `cannot be read: ${toError(error).message}` : "is not UTF-8 text: save it as UTF-8" };
  }
}
