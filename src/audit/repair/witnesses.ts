import type { Host } from "../../adapters/host.js";
import { parseObject } from "../../adapters/json-lines.js";
import { RUN_VARIABLE } from "../../adapters/processes/process-table.js";
import { processIdentity } from "../../events/job.js";
import type { ProcessIdentity } from "../../events/process-identity.js";
import type { Disk } from "../../store/disk.js";
import { withFile } from "../../store/disk.js";
import { eachLine } from "../../store/lines.js";
import type { Damage } from "../../store/salvage.js";
import { WHOLE_FILE_LIMITS } from "../../store/salvage.js";

/** A process that may still write to a ledger, and what to call it. */
export type Writer = [label: string, process: ProcessIdentity];

const NAMED_PROCESS = /"(?:process|watcher|supervisor)":(\{"boot":[^{}]*\})/g;

/** The processes named in damaged lines, which may be the only record of a running writer. */
export function namedInDamage(disk: Disk, path: string, damage: Damage[]): Writer[] {
  const named: Writer[] = [];
  if (damage.length === 0) return named;
  withFile(disk, path, (file) => {
    for (const { bytes, line } of eachLine(file, file.info().size, WHOLE_FILE_LIMITS)) {
      if (!damage.some((run) => run.line <= line && line <= run.lastLine)) continue;
      for (const [, json = ""] of bytes.toString("latin1").matchAll(NAMED_PROCESS)) {
        const { data } = processIdentity.safeParse(parseObject(json));
        if (data) named.push([`a process that line ${line} names`, data]);
      }
    }
  });
  return named;
}

/** The living processes of runs that have a folder, and whose starts the ledger may have lost. */
export function runningAmong({ processes }: Host, isUnrecorded: (runId: string) => boolean): Writer[] {
  const leaders = processes.source.rows().filter(({ pid, group }) => pid === group);
  const runIds = processes.source.variables(
    leaders.map(({ pid }) => pid),
    RUN_VARIABLE,
  );
  return [...runIds].flatMap(([pid, runId]): Writer[] => {
    const process = isUnrecorded(runId) && processes.identify(pid);
    return process ? [[`${runId}, whose start is not on record`, process]] : [];
  });
}
