import { spawn } from "node:child_process";
import { once } from "node:events";
import type { Socket } from "node:net";
import { sameProgram } from "./own-program.js";
import { RUN_VARIABLE } from "./process-table.js";

/** A shell that becomes the watcher when it is released, or when this process ends or dies. */
export interface Standby {
  pid: number;
  release(): void;
  /** It is not needed, and exits without starting Node. */
  dismiss(): void;
}

export type SpawnWatcher = (kind: "jobs" | "event" | "verifier", ...operands: string[]) => Promise<Standby>;

const STANDBY = 'read -r herdbook_dismissed || exec "$@"';

export const watcherProgram = () => sameProgram("watcher");

export const spawnWatcher: SpawnWatcher = async (...parameters) => {
  // Started from inside a job, it must not count as one of that job's processes.
  const env = { ...process.env, [RUN_VARIABLE]: "watcher", NODE_OPTIONS: undefined };
  const child = spawn("/bin/sh", ["-c", STANDBY, "herdbook", ...watcherProgram(), ...parameters], {
    cwd: "/",
    env,
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  if (child.pid === undefined) throw (await once(child, "error"))[0];
  child.unref();
  (child.stdin as Socket).unref().on("error", () => {});
  return { pid: child.pid, release: () => void child.stdin.end(), dismiss: () => void child.stdin.end("\n") };
};
