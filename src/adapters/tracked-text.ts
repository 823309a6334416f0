import { spawnSync } from "node:child_process";
import { basename, dirname } from "node:path";

/**
 * A file as git's index has it, or nothing if git does not track it. Whoever can run git there can read this text, so
 * hiding it would gain nothing, and git fails on a tracked file that it cannot open.
 */
export function trackedText(path: string): string | undefined {
  // A job may have written this repository's config, so git must start no monitor and fetch nothing.
  const words = ["-c", "core.fsmonitor=false", "cat-file", "blob", `:./${basename(path)}`];
  const env = { PATH: process.env.PATH, GIT_ALLOW_PROTOCOL: "none" };
  const { status, stdout } = spawnSync("git", words, { cwd: dirname(path), env, encoding: "utf8" });
  return status === 0 ? stdout : undefined;
}
