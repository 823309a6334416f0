import type { Liveness, ProcessIdentity } from "../../events/process-identity.js";
import { entryIn } from "../../projections/entry.js";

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

  /** One look at the table. To find many families, share a `scan`. */
  family(leader: ProcessIdentity, marker: string): ProcessRow[] {
    return this.scan().family(leader, marker);
  }

  /** The table is read when the scan is first asked about it. */
  scan(): ProcessScan {
    return new ProcessScan(this.source, this.self);
  }

  signal(pid: number, signal: NodeJS.Signals): void {
    this.source.signal(pid, signal);
  }
}

/** One reading of the process table, indexed so that finding a family costs only as much as the family is large. */
export class ProcessScan {
  #index: ReturnType<typeof indexRows> | undefined;
  #commands: Map<number, string[]> | undefined;
  readonly #variables = new Map<string, ReturnType<typeof indexValues>>();

  constructor(
    private readonly source: ProcessSource,
    private readonly self: ProcessIdentity,
  ) {}

  /**
   * A leader and all that it started, leader first. Descent alone misses a child whose parent has exited, so its group
   * counts too, as does any process that inherited the marker (`NAME=value`) or is `known` from an earlier scan.
   * A child that leads a run of its own, under another value of that variable, is left out.
   */
  family(leader: ProcessIdentity, marker: string, known: ProcessRow[] = []): ProcessRow[] {
    if (leader.boot !== this.self.boot || leader.namespace !== this.self.namespace) return [];
    this.#index ??= indexRows(this.source.rows().filter(({ pid }) => pid !== this.self.pid));
    const { byPid, byParent, byGroup } = this.#index;
    const [name = "", value = ""] = marker.split("=");
    const { values, byValue } = entryIn(this.#variables, name, () =>
      indexValues([...byPid.values()], this.source.variables([...byPid.keys()], name)),
    );
    const stillAlive = [leader, ...known].flatMap(({ pid, start }) => {
      const row = byPid.get(pid);
      return row?.start === start ? row : [];
    });
    const members = new Set([...stillAlive, ...(byValue.get(value) ?? [])]);
    // A group's number can be reused once it is empty, so it counts only while it has a proven member.
    const ownsGroup = [...members].some(({ group }) => group === leader.pid);
    if (ownsGroup) for (const row of byGroup.get(leader.pid) ?? []) members.add(row);
    const leadsOwnRun = ({ pid, group }: ProcessRow) => group === pid && (values.get(pid) ?? value) !== value;
    for (const { pid } of members) for (const row of byParent.get(pid) ?? []) if (!leadsOwnRun(row)) members.add(row);
    return [...members];
  }

  commandOf(pid: number): string[] | undefined {
    this.#commands ??= this.source.commands();
    return this.#commands.get(pid);
  }
}

function indexRows(rows: ProcessRow[]) {
  return {
    byPid: new Map(rows.map((row) => [row.pid, row])),
    byParent: Map.groupBy(rows, ({ parent }) => parent),
    byGroup: Map.groupBy(rows, ({ group }) => group),
  };
}

function indexValues(rows: ProcessRow[], values: Map<number, string>) {
  return { values, byValue: Map.groupBy(rows, ({ pid }) => values.get(pid)) };
}
