import { execSync } from "./exec.js";

/**
 * What git prints in this folder, or nothing if it fails. A job may have written the repository's config, so git starts
 * no monitor. It gets only PATH and `more`: in a git hook, the rest of the environment would point it elsewhere.
 */
export function askGit(cwd: string, words: string[], more: NodeJS.ProcessEnv): string | undefined {
  const env = { PATH: process.env.PATH, ...more };
  const { exitCode, stdout } = execSync("git", ["-c", "core.fsmonitor=false", ...words], { cwd, env });
  return exitCode === 0 ? stdout : undefined;
}
