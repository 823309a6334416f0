import { spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, unlinkSync, writeFileSync } from "node:fs";
import { constants } from "node:os";
import { PRIVATE_FILE } from "../../store/system-disk.js";
import { findProgram } from "./find-program.js";
import { DEFAULT_MAX_OUTPUT_BYTES, type RunFolder } from "./run-folder.js";

export interface RunRequest {
  argv: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  /** If set, the run is detached and writes its output and status to its folder. Otherwise it shares this terminal. */
  files?: {
    folder: RunFolder;
    stdin: string;
    /** Its output goes through pipes. Linux would empty the file itself for a script's `echo > /dev/stderr`. */
    relayOutput: boolean;
    /** A relay stops at this size, even with nobody watching. */
    maxOutputBytes?: number;
    /** Its stderr goes to the `stdout` file too. */
    inOneFile?: boolean;
  };
}

/** A wrapper that has been spawned and has not yet run its program. */
export interface Gate {
  pid: number;
  open(): void;
  /** The wrapper exits and runs nothing. The death of this process has the same effect. */
  close(): void;
  /** The wrapper's exit status, which on a shared terminal is the program's. A detached one lets this process exit. */
  exited: Promise<number>;
}

export type SpawnGated = (request: RunRequest) => Promise<Gate>;

// Descriptor 0 is the gate, 3 the program's stdin and 4 its stderr; the shell's own remarks go nowhere.
// Each shell traps SIGTERM, so that it lives to record how the program took it.
// `forget` removes the inputs that hold secrets, since no watcher may be there to do it.
// The subshell's `exec` finds the program on PATH, and never runs a shell builtin of the same name.
const WRAPPER = `herdbook_folder=$1 herdbook_cat=$2 herdbook_blocks=$3 herdbook_signal=; shift 3
leave() { echo "$1" 1<>"$herdbook_folder/exit"; }
guard() { trap 'herdbook_signal=" signalled"' TERM; trap : INT HUP QUIT; }
relay() { trap '' TERM INT HUP XFSZ; ulimit -f "$herdbook_blocks"; "$herdbook_cat" || : >"$herdbook_folder/cut"; }
forget() { for herdbook_file in "$herdbook_folder"/input.mcp.json "$herdbook_folder"/input.system-prompt "$herdbook_folder"/input.env; do
  [ ! -e "$herdbook_file" ] || command -p rm -f "$herdbook_file"; done; }
run() {
  guard
  ([ -z "$herdbook_signal" ] || exit 143; exec <&3 2>&4 3<&- 4>&- 5>&-; exec "$@")
  set -- $?; leave "$1$herdbook_signal"; forget; return "$1"
}
if ! read -r herdbook_gate; then leave unstarted; rm -f "$herdbook_folder"/input.*; exit; fi
guard
if [ -z "$herdbook_cat" ]; then run "$@"; else { guard; run "$@" 4>&1 >&5 | relay >&4; } 5>&1 | relay; fi`;

// On a terminal no status is left on disk, so the wrapper becomes the program, which keeps its identity.
const ATTACHED_WRAPPER = 'read -r herdbook_gate || exit; exec <&3 2>&4 3<&- 4>&-; exec "$@"';

const ULIMIT_BLOCK_BYTES = 512;

let cat: string | undefined;

export const spawnGated: SpawnGated = async ({ argv, cwd, env, files }) => {
  const opened: number[] = [];
  try {
    const [stdin, stdout, stderr] = files ? openStreams(files, opened) : [0, 1, 2];
    if (files?.relayOutput) cat ??= findProgram("cat", `/bin:/usr/bin:${process.env.PATH}`);
    const blocks = Math.ceil((files?.maxOutputBytes ?? DEFAULT_MAX_OUTPUT_BYTES) / ULIMIT_BLOCK_BYTES);
    const wrapper = files
      ? [WRAPPER, "herdbook", files.folder.path, (files.relayOutput && cat) || "", String(blocks)]
      : [ATTACHED_WRAPPER, "fleet run"];
    const child = spawn("/bin/sh", ["-c", ...wrapper, ...argv], {
      cwd,
      env,
      stdio: ["pipe", stdout, "ignore", stdin, stderr],
      detached: files !== undefined,
    });
    if (child.pid === undefined) throw (await once(child, "error"))[0];
    if (files) child.unref();
    // A wrapper that was killed at the gate shows as lost.
    child.stdin?.on("error", () => {});
    return {
      pid: child.pid,
      open: () => void child.stdin?.end("\n"),
      close: () => void child.stdin?.end(),
      exited: new Promise((resolve) =>
        child.once("exit", (code, signal) => resolve(signal ? 128 + constants.signals[signal] : (code ?? 1))),
      ),
    };
  } finally {
    for (const descriptor of opened) closeSync(descriptor);
  }
};

/** The program's stdin, stdout and stderr, each added to `opened` as it is. */
function openStreams({ folder, stdin, inOneFile }: NonNullable<RunRequest["files"]>, opened: number[]): number[] {
  folder.reserveExit();
  const prompt = folder.input("prompt");
  writeFileSync(prompt, stdin, { mode: PRIVATE_FILE });
  opened.push(openSync(prompt, "r"));
  unlinkSync(prompt);
  for (const path of [folder.stdout, inOneFile ? folder.stdout : folder.stderr])
    opened.push(openSync(path, "a", PRIVATE_FILE));
  return opened;
}
