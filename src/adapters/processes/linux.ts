import { existsSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { uptime } from "node:os";
import { systemCode } from "../../errors/base.js";
import type { ProcessRow, ProcessSource } from "./process-table.js";
import { answersSignals, sendSignal } from "./signals.js";

const GONE_OR_HIDDEN = new Set(["ENOENT", "ESRCH", "EACCES", "EPERM"]);

export const linuxProcesses: ProcessSource = {
  scope: () => ({
    boot: readFileSync("/proc/sys/kernel/random/boot_id", "latin1").trim(),
    namespace: readlinkSync("/proc/self/ns/pid").replace(/\D/g, ""),
  }),
  row,
  rows: () => allPids().flatMap((pid) => row(pid) ?? []),
  rowFinder: () => row,
  // A process that sets its title leaves the rest of its arguments as empty ones.
  commands: () =>
    byPid(allPids(), (pid) => {
      const line = readProc(pid, "cmdline").replace(/\0+$/, "");
      return line ? line.split("\0") : undefined;
    }),
  directories: (pids) => byPid(pids, (pid) => readLink(pid, "cwd")),
  variables: (pids, name) =>
    byPid(pids, (pid) => {
      const entries = readProc(pid, "environ").split("\0");
      return entries.find((entry) => entry.startsWith(`${name}=`))?.slice(name.length + 1);
    }),
  executable: (pid) => readLink(pid, "exe"),
  // In hundredths of a second since boot.
  startedAtMs: (start) => Date.now() - uptime() * 1000 + Number(start) * 10,
  // With `hidepid`, another user's process has no entry but still answers. A zombie has one, and answers too.
  mayExist: (pid) => !existsSync(`/proc/${pid}/stat`) && answersSignals(pid),
  signal: sendSignal,
};

function allPids(): number[] {
  // Without a /proc of its own, a pid namespace sees another's, in which its pids mean other processes.
  if (readlinkSync("/proc/self") !== String(process.pid)) throw new Error("/proc belongs to another pid namespace");
  return readdirSync("/proc").map(Number).filter(Boolean);
}

function row(pid: number): ProcessRow | undefined {
  const stat = readProc(pid, "stat");
  // The program's name comes second, in brackets, and may itself hold spaces and brackets. See proc_pid_stat(5).
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const [state, parent, , session] = fields;
  const start = fields[19];
  if (start === undefined || state === "Z" || state === "X") return undefined;
  return { pid, parent: Number(parent), group: Number(session), start };
}

function byPid<Value>(pids: number[], read: (pid: number) => Value | undefined) {
  const values = new Map<number, Value>();
  for (const pid of pids) {
    const value = read(pid);
    if (value !== undefined) values.set(pid, value);
  }
  return values;
}

function readProc(pid: number, name: string): string {
  return unlessGone(() => readFileSync(`/proc/${pid}/${name}`, "utf8")) ?? "";
}

function readLink(pid: number, name: string): string | undefined {
  const target = unlessGone(() => readlinkSync(`/proc/${pid}/${name}`));
  return target && !existsSync(target) ? target.replace(/ \(deleted\)$/, "") : target;
}

function unlessGone(read: () => string): string | undefined {
  try {
    return read();
  } catch (error) {
    if (GONE_OR_HIDDEN.has(systemCode(error) ?? "")) return undefined;
    throw error;
  }
}
