import { basename } from "node:path";
import stringify from "fast-json-stable-stringify";
import type { Pane } from "../../adapters/herdr/api.js";
import type { Herdr } from "../../adapters/herdr/client.js";
import { canonicalPath } from "../../adapters/workspaces.js";
import { DispatchError } from "../../errors/dispatch.js";
import type { Generation } from "../../events/dispatch.js";
import type { Role } from "../../events/registry.js";
import { checksum } from "../../store/commit-line.js";

/** What runs in the foreground of a pane. */
export interface Foreground {
  generation: Generation;
  /** The command lines of the group's leader and of the agent's own program only, since its tools' can hold secrets. */
  argv: string[][];
  /** This and `cwd` are the leader's, since its children come and go. */
  leaderArgv?: string[];
  cwd?: string | null;
  isBareShell: boolean;
}

export async function inspectPane(herdr: Herdr, { pane_id, terminal_id, agent }: Pane): Promise<Foreground> {
  const { process_info: info } = await herdr.call("pane.process_info", { pane_id });
  const processes = info.foreground_processes ?? [];
  const pid = info.foreground_process_group_id ?? undefined;
  const leader = processes.find((process) => process.pid === pid);
  return {
    generation: { terminal: terminal_id, pid },
    argv: processes
      .filter((process) => process === leader || basename(process.argv?.[0] ?? "") === agent)
      .map(({ argv = [] }) => argv),
    leaderArgv: leader?.argv,
    cwd: leader?.cwd,
    isBareShell: pid !== undefined && pid === info.shell_pid,
  };
}

export function isInDirectory({ cwd }: Pane, directory: string, seen?: Foreground): boolean {
  return Boolean(cwd) && [cwd, seen?.cwd].every((path) => !path || canonicalPath(path) === directory);
}

export function matchesRole(role: Role, pane: Pane, seen: Foreground): boolean {
  return pane.agent === role.kind && isInDirectory(pane, role.cwd, seen);
}

export function checkIdentity(role: Role, pane: Pane, seen: Foreground): void {
  const fault = identityFault(role, pane, seen);
  if (fault) throw fault;
}

export function identityFault(role: Role, pane: Pane, seen: Foreground): DispatchError | undefined {
  if (matchesRole(role, pane, seen)) return undefined;
  const found = `${pane.agent ?? "an unknown agent"} in ${seen.cwd ?? pane.cwd}`;
  return new DispatchError(
    "orchestrator_conflict",
    `${role.name} should be ${role.kind} in ${role.cwd}, but pane ${pane.pane_id} has ${found}. It was left as it is.`,
  );
}

export function launchArgv({ launcher, kind, args }: Role): string[] {
  return [...(launcher ?? [kind]), ...args];
}

export function hasWrapper(role: Role): boolean {
  return basename(launchArgv(role)[0] ?? "") !== role.kind;
}

/** A digest that ties a launch's settings to the process that it started. */
export function receiptOf(role: Role, { generation, leaderArgv }: Foreground): string {
  return checksum(stringify([role, generation, leaderArgv]));
}

/** A wrapper's argv does not show what it passed on, so a role under a wrapper is verified only by its launch receipt. */
export function isLaunchedAsSet(role: Role, seen: Foreground, receipt: string | undefined): boolean {
  if (seen.generation.pid !== undefined && receipt === receiptOf(role, seen)) return true;
  const expected = stringify(launchArgv(role).slice(1));
  return (
    !hasWrapper(role) &&
    seen.argv.some(([program = "", ...rest]) => basename(program) === role.kind && stringify(rest) === expected)
  );
}
