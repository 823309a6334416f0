import { homedir } from "node:os";
import { join } from "node:path";

export type Environment = Readonly<Record<string, string | undefined>>;

export function homeOf(env: Environment): string {
  return env.HOME || homedir();
}

/** XDG_STATE_HOME is not consulted: a shell and a service that disagreed on it would both win a claim. */
export function herdbookHome(env: Environment): string {
  return env.HERDBOOK_HOME || join(homeOf(env), ".local/state/herdbook");
}

export function configHome(env: Environment): string {
  return env.XDG_CONFIG_HOME || join(homeOf(env), ".config");
}

export function claudeHome(env: Environment): string {
  return env.CLAUDE_CONFIG_DIR || join(homeOf(env), ".claude");
}

export function codexHome(env: Environment): string {
  return env.CODEX_HOME || join(homeOf(env), ".codex");
}
