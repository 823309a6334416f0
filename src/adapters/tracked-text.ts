import { basename, dirname } from "node:path";
import { askGit } from "./ask-git.js";

/**
 * A file as git's index has it, or nothing if git does not track it. Whoever can run git there can read this text, so
 * hiding it would gain nothing, and git fails on a tracked file that it cannot open.
 */
export function trackedText(path: string): string | undefined {
  // A job may have written this repository's config, so git must fetch nothing.
  return askGit(dirname(path), ["cat-file", "blob", `:./${basename(path)}`], { GIT_ALLOW_PROTOCOL: "none" });
}
