import type { Liveness, ProcessIdentity } from "../../events/process-identity.js";

/** Every process of a run inherits this variable, which finds even those that have left its session. */
export const RUN_VARIABLE = "HERDBOOK_JOB_ID";

/** A living process. Zombies are left out. */
export interface ProcessRow {
  pid: number;
  parent: number;
  /** The session on Linux and the process group on macOS. A detached process leads both. */
  group: number;
  start: string;
}

/** How one operating system shows its processes. */
export interface ProcessSource {
  /** What makes this machine's pids meaningful. */
  scope(): Pick<ProcessIdentity, "boot" | "namespace">;
  row(pid: number): ProcessRow | undefined;
  rows(): ProcessRow[];
  /** For many look-ups in one moment, by whichever way is cheaper here. */
  rowFinder(): (pid: number) => ProcessRow | undefined;
  /** In these three, a process that is gone or cannot be read is left out. */
  commands(): Map<number, string[]>;
  directories(pids: number[]): Map<number, string>;
  variables(pids: number[], name: string): Map<number, string>;
  executable(pid: number): string | undefined;
  /** Roughly when a process with this `start` began, by the wall clock. */
  startedAtMs(start: string): number;
  /** False only if there is certainly no such process. */
  mayExist(pid: number): boolean;
  signal(pid: number, signal: NodeJS.Signals): void;
}

/** The one place that says who a process is, whether it lives, and what it started. */
export class ProcessTable {
  #self: ProcessIdentity | undefined;
  #scope: ReturnType<ProcessSource["scope"]> | undefined;

  constructor(
    readonly source: ProcessSource,
    readonly ownPid: number,
  ) {}

  get self(): ProcessIdentity {
    this.#self ??= this.identify(this.ownPid);
    if (!this.#self) throw new Error("This process is not in the process table. Is /proc mounted?");
    return this.#self;
  }

  identify(pid: number): ProcessIdentity | undefined {
    const row = this.source.row(pid);
    return row && this.#identityOf(row);
  }

  /** The process, and then its ancestors. */
  lineage(pid: number, rowOf = (ancestor: number) => this.source.row(ancestor)): ProcessIdentity[] {
    const rows = new Map<number, ProcessRow>();
    for (let row = rowOf(pid); row && !rows.has(row.pid); row = row.parent > 0 ? rowOf(row.parent) : undefined)
      rows.set(row.pid, row);
    return Array.from(rows.values(), (row) => this.#identityOf(row));
  }

  #identityOf({ pid, start }: ProcessRow): ProcessIdentity {
    this.#scope ??= this.source.scope();
    return { pid, start, ...this.#scope };
  }

  /** Nothing if there is no such process. For a bare pid that another program recorded. */
  startedAtMs(pid: number): number | undefined {
    const row = this.source.row(pid);
    return row && this.source.startedAtMs(row.start);
  }

  liveness({ pid, start, boot, namespace }: ProcessIdentity): Liveness {
    if (boot !== this.self.boot) return "dead";
    if (namespace !== this.self.namespace) return "unknown";
    const row = this.source.row(pid);
    if (row) return row.start === start ? "alive" : "dead";
    return this.source.mayExist(pid) ? "unknown" : "dead";
  }

  /**
   * A leader with all that it started, parents first. Descent alone misses a child whose parent has exited,
   * so its group counts too, as does any process that inherited the marker variable or is `known` from an earlier look.
   * A child that leads a run of its own, under another value of that variable, outlives whoever started it.
   */
  family(leader: ProcessIdentity, marker: string, known: ProcessRow[] = []): ProcessRow[] {
    if (leader.boot !== this.self.boot || leader.namespace !== this.self.namespace) return [];
    const rows = this.source.rows().filter(({ pid }) => pid !== this.ownPid);
    const pids = rows.map(({ pid }) => pid);
    const [name = "", value] = marker.split("=");
    const marks = this.source.variables(pids, name);
    const isKnown = (row: ProcessRow) =>
      [leader, ...known].some(({ pid, start }) => pid === row.pid && start === row.start);
    const members = new Set(rows.filter((row) => marks.get(row.pid) === value || isKnown(row)));
    // A group's number can be reused once it is empty, so it counts only while it has a proven member.
    const ownsGroup = [...members].some(({ group }) => group === leader.pid);
    if (ownsGroup) for (const row of rows) if (row.group === leader.pid) members.add(row);
    const leadsOwnRun = ({ pid, group }: ProcessRow) => group === pid && (marks.get(pid) ?? value) !== value;
    for (const { pid } of members)
      for (const row of rows) if (row.parent === pid && !leadsOwnRun(row)) members.add(row);
    return [...members].sort((a, b) => Number(b.pid === leader.pid) - Number(a.pid === leader.pid));
  }

  signal(pid: number, signal: NodeJS.Signals): void {
    this.source.signal(pid, signal);
  }
}
