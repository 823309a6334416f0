import { spawn } from "node:child_process";
import { once } from "node:events";
import { createRequire } from "node:module";
import { RUN_VARIABLE } from "./run.js";

/** The new process reads the ledger once it is released, or once this one has died. */
export type SpawnWatcher = (
  kind: "jobs" | "handler",
  ...operands: string[]
) => Promise<{ pid: number; release(): void }>;

export const spawnWatcher: SpawnWatcher = async (...parameters) => {
  const script = createRequire(import.meta.url).resolve("#watcher");
  // Started from inside a job, it must not count as one of that job's processes.
  const env = { ...process.env, [RUN_VARIABLE]: undefined, NODE_OPTIONS: undefined };
  const child = spawn(process.execPath, [script, ...parameters], {
    cwd: "/",
    env,
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  if (child.pid === undefined) throw (await once(child, "error"))[0];
  child.unref();
  child.stdin.on("error", () => {});
  return { pid: child.pid, release: () => void child.stdin.end() };
};
