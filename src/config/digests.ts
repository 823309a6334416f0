import { realpathSync } from "node:fs";
import { bestEffort } from "../store/cache-file.js";
import { checksum } from "../store/commit-line.js";
import { type FileContent, readTextFile } from "./text-file.js";

/** Each file that a config was loaded from, with a digest of what it held. */
export type Digests = [path: string, digest: string][];

export type ReadFile = (path: string) => FileContent;

export function contentDigest(content: FileContent): string {
  return "text" in content ? checksum(content.text) : content.fault;
}

/** The one way to tell that a config has changed. It goes by content, and never by a file's time. */
export function changedFiles(digests: Digests, read: ReadFile = readTextFile): string[] {
  return digests.filter(([path, digest]) => contentDigest(read(path)) !== digest).map(([path]) => path);
}

/** Null if there is nothing at the path. */
export function realPathOf(path: string): string | null {
  return bestEffort(() => realpathSync.native(path)) ?? null;
}
