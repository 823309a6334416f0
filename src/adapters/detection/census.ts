import { realpathSync } from "node:fs";
import { basename, isAbsolute, join } from "node:path";
import { claudeHome } from "../../config/home.js";
import { toError } from "../../errors/base.js";
import type { ProcessIdentity } from "../../events/process-identity.js";
import type { SeenAgent } from "../../projections/actors.js";
import { bestEffort } from "../../store/cache-file.js";
import type { Host } from "../host.js";
import { asText, parseObject } from "../json-lines.js";
import type { ProcessRow } from "../processes/process-table.js";
import { locate } from "../workspaces.js";
import { type Match, matchCommand, namedDirectory } from "./match.js";
import { CLAUDE_SPARE, OWNER_VARIABLE, SANDBOX_PROGRAMS } from "./signatures.js";

const SANDBOX_REMEDY = "Run fleet outside the sandbox, or start the agent with `fleet run`";

/** A scan of every process on the machine. The constructor throws if some are hidden, as in a sandbox. */
export class Census {
  readonly #rowOf: (pid: number) => ProcessRow | undefined;
  readonly #commands: Map<number, string[]>;
  readonly #matches = new Map<number, Match>();

  constructor(
    private readonly host: Host,
    private readonly env: NodeJS.ProcessEnv,
  ) {
    const { source, self } = host.processes;
    this.#commands = source.commands();
    this.#rowOf = source.rowFinder();
    if (!this.#commands.has(self.pid))
      throw new Error(`fleet itself is missing from the process list. ${SANDBOX_REMEDY}`);

    for (const [pid, argv] of this.#commands) {
      const realPathOf = (script?: string) =>
        script ? bestEffort(() => realpathSync(script)) : source.executable(pid);
      const match = matchCommand(argv, realPathOf);
      if (match) this.#matches.set(pid, match);
    }
    // A sandbox has its own pid namespace, in which it is the first process and every other agent is invisible.
    if (this.#isSandboxPart(1) || this.#matches.get(1)?.isSession === false) {
      throw new Error(`fleet is inside a sandbox, which hides the machine's other processes. ${SANDBOX_REMEDY}`);
    }
  }

  commandOf(pid: number): string[] | undefined {
    return this.#commands.get(pid);
  }

  /** The workspaces that delegate's workflow supervisors were started for. */
  supervisedDirectories(): string[] {
    const supervisors = [...this.#commands.values()].filter(
      (argv) => argv.includes("_supervise") && argv.includes("--cwd"),
    );
    return supervisors.flatMap((argv) => argv[argv.indexOf("--cwd") + 1] ?? []);
  }

  /** The process, and then its ancestors. */
  lineageOf(pid: number): ProcessIdentity[] {
    return this.host.processes.lineage(pid, this.#rowOf);
  }

  /** The nearest agent at or above a process, or the host whose session it is in. */
  agentAbove(pid: number): ProcessIdentity | undefined {
    const lineage = this.lineageOf(pid);
    const pids = lineage.map((process) => process.pid);
    const agents = new Set(this.agents(pids).agents.map((agent) => agent.lineage[0]?.pid));
    return lineage.find((process) => agents.has(process.pid) || this.#matches.get(process.pid)?.isHost);
  }

  /** `unplaced` says which agents are alive in a directory that cannot be read. */
  agents(among = [...this.#matches.keys()]): { agents: SeenAgent[]; unplaced: string[] } {
    const { source } = this.host.processes;
    const pids = among.filter(
      (pid) => this.#matches.get(pid)?.isSession && (!this.#isSpare(pid) || this.#spareDirectory(pid)),
    );
    const [directories, parties] = [source.directories(pids), source.variables(pids, OWNER_VARIABLE)];
    const placed = new Map<number, SeenAgent>();
    const unplaced: string[] = [];
    for (const pid of pids) {
      const match = this.#matches.get(pid) as Match;
      const { kind } = match.signature;
      try {
        const cwd = this.#spareDirectory(pid) ?? directories.get(pid);
        if (cwd === undefined) throw new Error("its working directory cannot be read");
        const { workspace } = locate(namedDirectory(match) ?? ".", cwd);
        placed.set(pid, {
          kind,
          workspace,
          lineage: this.lineageOf(pid),
          declaredParty: parties.get(pid) || undefined,
        });
      } catch (error) {
        if (source.row(pid)) unplaced.push(`${kind}, pid ${pid}: ${toError(error).message}`);
      }
    }
    return {
      agents: [...placed].filter(([pid, agent]) => !this.#isLaunchedBy(pid, agent, placed)).map(([, agent]) => agent),
      unplaced,
    };
  }

  /** A launcher and its program count as one agent. A child of another kind, workspace or party is an agent of its own. */
  #isLaunchedBy(pid: number, agent: SeenAgent, placed: Map<number, SeenAgent>): boolean {
    let parent = this.#rowOf(pid)?.parent ?? 0;
    while (this.#isSandboxPart(parent)) parent = this.#rowOf(parent)?.parent ?? 0;
    const above = this.#isSpare(pid) ? undefined : placed.get(parent);
    return (
      above?.kind === agent.kind &&
      above.workspace.path === agent.workspace.path &&
      above.declaredParty === agent.declaredParty
    );
  }

  #isSandboxPart(pid: number): boolean {
    return SANDBOX_PROGRAMS.has(basename(this.#commands.get(pid)?.[0] ?? ""));
  }

  #isSpare(pid: number): boolean {
    return this.#matches.get(pid)?.parameters.some((word) => CLAUDE_SPARE.includes(word)) ?? false;
  }

  /** The directory of a spare Claude Code process that has become a session. The file outlives a kill, so its start time must match. */
  #spareDirectory(pid: number): string | undefined {
    if (!this.#isSpare(pid)) return undefined;
    const file = join(claudeHome(this.env), "sessions", `${pid}.json`);
    const session = parseObject(String(bestEffort(() => this.host.disk.readFile(file))));
    const isStale = /^\d+$/.test(String(session?.procStart)) && session?.procStart !== this.#rowOf(pid)?.start;
    const cwd = asText(session?.cwd);
    return cwd && isAbsolute(cwd) && !isStale ? cwd : undefined;
  }
}
