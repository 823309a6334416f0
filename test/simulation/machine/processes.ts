const FIRST_PID = 100;
/** So few that pids are reused within a run. */
const USUAL_PIDS = 24;

/** The process table. A process has a `name`, and may have `marks`, `onTerm` and things to do `onDeath`. */
export class Processes {
  living = new Map();
  boot = 1;
  #started = 0;

  constructor(private readonly timeline) {}

  start(traits) {
    const taken = new Set([...this.living.values()].flatMap(({ pid, group }) => [pid, group]));
    let pid = FIRST_PID + (this.#started % USUAL_PIDS);
    while (taken.has(pid)) pid++;
    const start = String(++this.#started);
    const process = { pid, parent: 1, group: pid, start, boot: this.boot, isAlive: true, onDeath: [], ...traits };
    this.living.set(pid, process);
    return process;
  }

  end(process) {
    if (!process.isAlive) return;
    process.isAlive = false;
    this.living.delete(process.pid);
    this.timeline.dropTasksOf(process);
    for (const child of this.living.values()) if (child.parent === process.pid) child.parent = 1;
    for (const react of process.onDeath) react();
  }

  /** All die at one instant, so none sees another go. */
  reboot() {
    for (const process of this.living.values()) process.onDeath = [];
    for (const process of [...this.living.values()]) this.end(process);
    this.boot++;
    this.#started = 0;
  }

  /** The `ProcessSource` of one process. `enter` is called before each look, as for its disk. */
  sourceFor(enter) {
    const afterEntering =
      (look) =>
      (...operands) => {
        enter();
        return look(...operands);
      };
    const rowOf = ({ pid, parent, group, start }) => ({ pid, parent, group, start });
    return {
      scope: () => ({ boot: String(this.boot), namespace: "simulated" }),
      row: afterEntering((pid) => this.living.get(pid) && rowOf(this.living.get(pid))),
      rows: afterEntering(() => [...this.living.values()].map(rowOf)),
      variables: afterEntering((pids, name) => {
        const values = pids.map((pid) => [pid, this.living.get(pid)?.marks?.[name]]);
        return new Map(values.filter(([, value]) => value !== undefined));
      }),
      commands: afterEntering(() => new Map([...this.living.values()].map(({ pid, name }) => [pid, [name]]))),
      mayExist: (pid) => this.living.has(pid),
      signal: afterEntering((pid, signal) => this.#signal(this.living.get(pid), signal)),
    };
  }

  #signal(process, signal) {
    if (!process || signal === "SIGSTOP" || signal === "SIGCONT") return;
    if (signal === "SIGTERM" && process.onTerm) process.onTerm();
    else this.end(process);
  }
}
