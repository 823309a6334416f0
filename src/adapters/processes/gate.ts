import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, unlinkSync, writeFileSync } from "node:fs";
import { PRIVATE_FILE } from "../../store/system-disk.js";
import { findProgram } from "./find-program.js";
import type { RunFolder } from "./run-folder.js";

export interface RunRequest {
  argv: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  stdin: string;
  folder: RunFolder;
  /** Its output goes through pipes. Linux would empty the file itself for a script's `echo > /dev/stderr`. */
  relayOutput: boolean;
}

/** A wrapper that has been spawned and has not yet run its program. */
export interface Gate {
  pid: number;
  open(): void;
  /** The wrapper exits and runs nothing. The death of this process has the same effect. */
  close(): void;
  /** Resolves when the wrapper exits. It does not keep this process alive. */
  exited: Promise<void>;
}

export type SpawnGated = (request: RunRequest) => Promise<Gate>;

// Descriptor 0 is the gate, 3 the program's stdin and 4 its stderr; the shell's own remarks go nowhere.
// Each shell traps SIGTERM, so that it lives to record how the program took it.
// The subshell's `exec` finds the program on PATH, and never runs a shell builtin of the same name.
const WRAPPER = `herdbook_folder=$1 herdbook_cat=$2 herdbook_signal=; shift 2
leave() { echo "$1" 1<>"$herdbook_folder/exit"; }
guard() { trap 'herdbook_signal=" signalled"' TERM; trap : INT HUP; }
relay() { trap '' TERM INT HUP; exec "$herdbook_cat"; }
run() {
  guard
  ([ -z "$herdbook_signal" ] || exit 143; exec <&3 2>&4 3<&- 4>&- 5>&-; exec "$@")
  leave "$?$herdbook_signal"
}
if ! read -r herdbook_gate; then leave unstarted; rm -f "$herdbook_folder"/input.*; exit; fi
guard
if [ -z "$herdbook_cat" ]; then run "$@"; else { guard; run "$@" 4>&1 >&5 | relay >&4; } 5>&1 | relay; fi`;

let cat: string | undefined;

export const spawnGated: SpawnGated = async ({ argv, cwd, env, stdin, folder, relayOutput }) => {
  const descriptors: number[] = [];
  const open = (path: string, flags: string) => descriptors[descriptors.push(openSync(path, flags, PRIVATE_FILE)) - 1];
  try {
    folder.reserveExit();
    cat ??= findProgram("cat", `/bin:/usr/bin:${process.env.PATH}`);
    const prompt = folder.input("prompt");
    writeFileSync(prompt, stdin, { mode: PRIVATE_FILE });
    const stdio = [
      "pipe" as const,
      open(folder.stdout, "a"),
      "ignore" as const,
      open(prompt, "r"),
      open(folder.stderr, "a"),
    ];
    unlinkSync(prompt);
    const child = spawn("/bin/sh", ["-c", WRAPPER, "herdbook", folder.path, (relayOutput && cat) || "", ...argv], {
      cwd,
      env,
      stdio,
      detached: true,
    });
    if (child.pid === undefined) throw (await once(child, "error"))[0];
    child.unref();
    // A wrapper that was killed at the gate shows as lost.
    child.stdin?.on("error", () => {});
    return {
      pid: child.pid,
      open: () => void child.stdin?.end("\n"),
      close: () => void child.stdin?.end(),
      exited: new Promise((resolve) => child.once("exit", () => resolve())),
    };
  } finally {
    for (const descriptor of descriptors) closeSync(descriptor);
  }
};
