import { execSync } from "../exec.js";
import type { ProcessRow, ProcessSource } from "./process-table.js";
import { sendSignal } from "./signals.js";

export type RunTool = (program: string, parameters: string[]) => string;

const COLUMNS = ["-o", "pid=,ppid=,pgid=,stat=,lstart="];

export function macosProcesses(run: RunTool = runTool): ProcessSource {
  const rows = () => parseRows(run("/bin/ps", ["-ax", ...COLUMNS]));
  function column(flags: string, name: string): Map<number, string> {
    const lines = run("/bin/ps", [flags, "-o", `pid=,${name}=`]).matchAll(/^ *(\d+) (.*)$/gm);
    return new Map(Array.from(lines, ([, pid, value = ""]) => [Number(pid), value]));
  }
  function openFiles(pids: number[], descriptor: string): Map<number, string> {
    // Without -a, lsof would list every process's file of that kind.
    const fields =
      pids.length > 0 ? run("/usr/sbin/lsof", ["-w", "-a", "-p", pids.join(), "-d", descriptor, "-Fn"]) : "";
    return new Map(
      Array.from(fields.matchAll(/^p(\d+)\n(?:f.*\n)?n(\/.*)$/gm), ([, pid, path = ""]) => [Number(pid), path]),
    );
  }

  return {
    scope: () => ({ boot: run("/usr/sbin/sysctl", ["-n", "kern.bootsessionuuid"]).trim(), namespace: "" }),
    row: (pid) => parseRows(run("/bin/ps", ["-p", String(pid), ...COLUMNS]))[0],
    rows,
    rowFinder() {
      const byPid = new Map(rows().map((row) => [row.pid, row]));
      return (pid) => byPid.get(pid);
    },
    commands() {
      // `args` loses the spaces between arguments, but `comm` gives the program's path whole.
      const programs = column("-axww", "comm");
      const commands = [...column("-axww", "args")].map(([pid, line]): [number, string[]] => {
        const program = programs.get(pid) ?? "";
        const rest =
          program && line.startsWith(program) ? [program, ...line.slice(program.length).split(" ")] : line.split(" ");
        return [pid, rest.filter(Boolean)];
      });
      return new Map(commands);
    },
    directories: (pids) => openFiles(pids, "cwd"),
    variables(pids, name) {
      // -E appends the environment to the command, for the user's own processes. A value runs up to the next name.
      const assignment = new RegExp(`.* ${name}=(.*?)(?= \\w+=|$)`);
      const lines = pids.length > 0 ? column("-axEww", "command") : undefined;
      const values = pids.map((pid) => [pid, assignment.exec(lines?.get(pid) ?? "")?.[1]] as const);
      return new Map(values.filter((entry): entry is [number, string] => entry[1] !== undefined));
    },
    executable: (pid) => openFiles([pid], "txt").get(pid),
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
  const env = { LC_TIME: "C", LC_CTYPE: "UTF-8", TZ: "UTC" };
  const { stdout, stderr, fault } = execSync(program, parameters, { env, maxBuffer: 2 ** 28 });
  // Both tools exit 1 in silence when no process matches. Anything else must not be read as "dead".
  if (fault || stderr) throw new Error(`${program} failed: ${fault ?? stderr}`);
  return stdout;
}
