import type { Options, Result, SyncOptions, SyncResult } from "execa";
import { runningBuild } from "./program/running-build.js";

// Runs the programs that herdbook waits for, such as git, docker, systemctl and ps. What must outlive this process
// goes through the gate instead.

export interface ExecResult {
  /** Absent if the program could not start, was killed, timed out or printed more than `maxBuffer`. */
  exitCode?: number;
  stdout: string;
  stderr: string;
  /** Why there is no exit code. */
  fault?: string;
}

interface ExecOptions extends Pick<SyncOptions, "cwd" | "timeout" | "killSignal" | "maxBuffer"> {
  /** The whole environment. The default is this process's. */
  env?: NodeJS.ProcessEnv;
  /** Open file descriptors that take the output, which is then not in the result. */
  stdout?: number;
  stderr?: number;
}

/** Resolves even if the program fails, or cannot start. */
export async function exec(file: string, args: string[], options: ExecOptions = {}): Promise<ExecResult> {
  // `cleanup` installs signal handlers, and signals belong to the command or to the program that uses the library.
  return resultOf(await load().execa(file, args, { ...withDefaults(options), cleanup: false } as Options));
}

export function execSync(file: string, args: string[], options: ExecOptions = {}): ExecResult {
  return resultOf(load().execaSync(file, args, withDefaults(options) as SyncOptions));
}

function withDefaults({ env = process.env, ...options }: ExecOptions) {
  return { ...options, env, extendEnv: false, reject: false, stdin: "ignore", stripFinalNewline: false };
}

/** Loading execa takes half as long as starting Node, and `import()` cannot serve a synchronous caller. */
function load() {
  return runningBuild().load("execa.cjs") as typeof import("execa");
}

function resultOf(result: Result | SyncResult): ExecResult {
  const { exitCode, timedOut, isMaxBuffer } = result;
  const output = { stdout: String(result.stdout ?? ""), stderr: String(result.stderr ?? "") };
  if (exitCode !== undefined && !timedOut && !isMaxBuffer) return { ...output, exitCode };
  return { ...output, fault: result.originalMessage || result.shortMessage };
}
