import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, unlinkSync, writeFileSync } from "node:fs";
import { PRIVATE_FILE } from "../../store/system-disk.js";
import type { RunFolder } from "./run-folder.js";

export interface RunRequest {
  argv: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  stdin: string;
  folder: RunFolder;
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
// The trap lets the wrapper outlive a SIGTERM, so that it can record how the program took it.
// The subshell's `exec` finds the program on PATH, and never runs a shell builtin of the same name.
const WRAPPER = `herdbook_folder=$1 herdbook_signal=; shift
if ! read -r herdbook_gate; then
  umask 077; echo unstarted >"$herdbook_folder/exit"; rm -f "$herdbook_folder"/input.*; exit
fi
trap 'herdbook_signal=" signalled"' TERM; trap : INT HUP
([ -z "$herdbook_signal" ] || exit 143; exec <&3 2>&4 3<&- 4>&-; exec "$@")
herdbook_status=$?
umask 077; echo "$herdbook_status$herdbook_signal" >"$herdbook_folder/exit"`;

export const spawnGated: SpawnGated = async ({ argv, cwd, env, stdin, folder }) => {
  const descriptors: number[] = [];
  const open = (path: string, flags: string) => descriptors[descriptors.push(openSync(path, flags, PRIVATE_FILE)) - 1];
  try {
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
    const child = spawn("/bin/sh", ["-c", WRAPPER, "herdbook", folder.path, ...argv], {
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
