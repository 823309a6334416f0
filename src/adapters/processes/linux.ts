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
  rows: () => readdirSync("/proc").flatMap((name) => (/^\d+$/.test(name) && row(Number(name))) || []),
  withVariable: (pids, assignment) =>
    new Set(pids.filter((pid) => `\0${readProc(pid, "environ")}`.includes(`\0${assignment}\0`))),
  // In hundredths of a second since boot.
  startedAtMs: (start) => Date.now() - uptime() * 1000 + Number(start) * 10,
  // With `hidepid`, another user's process has no entry but still answers. A zombie has one, and answers too.
  mayExist: (pid) => !existsSync(`/proc/${pid}/stat`) && answersSignals(pid),
  signal: sendSignal,
};

function row(pid: number): ProcessRow | undefined {
  const stat = readProc(pid, "stat");
  // The program's name comes second, in brackets, and may itself hold spaces and brackets. See proc_pid_stat(5).
  const fields = stat.slice(stat.lastIndexOf(")") + 2).split(" ");
  const [state, parent, , session] = fields;
  const start = fields[19];
  if (start === undefined || state === "Z" || state === "X") return undefined;
  return { pid, parent: Number(parent), group: Number(session), start };
}

function readProc(pid: number, name: string): string {
  try {
    return readFileSync(`/proc/${pid}/${name}`, "latin1");
  } catch (error) {
    if (GONE_OR_HIDDEN.has(systemCode(error) ?? "")) return "";
    throw error;
  }
}
