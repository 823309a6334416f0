import { spawnSync } from "node:child_process";
import type { ProcessRow, ProcessSource } from "./process-table.js";
import { sendSignal } from "./signals.js";

export type RunTool = (program: string, parameters: string[]) => string;

const COLUMNS = ["-o", "pid=,ppid=,pgid=,stat=,lstart="];

export function macosProcesses(run: RunTool = runTool): ProcessSource {
  return {
    scope: () => ({ boot: run("/usr/sbin/sysctl", ["-n", "kern.bootsessionuuid"]).trim(), namespace: "" }),
    row: (pid) => parseRows(run("/bin/ps", ["-p", String(pid), ...COLUMNS]))[0],
    rows: () => parseRows(run("/bin/ps", ["-ax", ...COLUMNS])),
    withVariable(pids, assignment) {
      // -E appends the environment to the command, for the user's own processes.
      const lines = run("/bin/ps", ["-axEww", "-o", "pid=,command="]).split("\n");
      const marked = lines
        .filter((line) => `${line} `.includes(` ${assignment} `))
        .map((line) => Number.parseInt(line, 10));
      return new Set(marked.filter((pid) => pids.includes(pid)));
    },
    startedAtMs: (start) => Date.parse(`${start} UTC`),
    mayExist: () => false,
    signal: sendSignal,
  };
}

function parseRows(output: string): ProcessRow[] {
  return output.split("\n").flatMap((line) => {
    const [pid, parent, group, state, ...start] = line.trim().split(/\s+/);
    if (!state || state.startsWith("Z")) return [];
    return { pid: Number(pid), parent: Number(parent), group: Number(group), start: start.join(" ") };
  });
}

function runTool(program: string, parameters: string[]): string {
  // A start time is compared as text, so it must not depend on the reader's locale or zone.
  const env = { LC_ALL: "C", TZ: "UTC" };
  const { stdout, stderr, error, signal } = spawnSync(program, parameters, {
    env,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
  // `ps` exits 1 in silence when no process matches. Anything else must not be read as "dead".
  if (error || signal || stderr) throw error ?? new Error(`${program} failed: ${signal ?? stderr}`);
  return stdout;
}
