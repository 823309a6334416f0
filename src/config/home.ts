import { homedir } from "node:os";
import { join } from "node:path";

export function homeOf(env: Readonly<Record<string, string | undefined>>): string {
  return env.HOME || homedir();
}

/** XDG_STATE_HOME is not consulted: a shell and a service that disagreed on it would both win a claim. */
export function herdbookHome(env: Readonly<Record<string, string | undefined>>): string {
  return env.HERDBOOK_HOME || join(homeOf(env), ".local/state/herdbook");
}
