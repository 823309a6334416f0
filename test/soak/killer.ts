import { existsSync, watch } from "node:fs";
import { basename, dirname } from "node:path";
import { systemHost } from "../../src/adapters/host.js";

const { processes } = systemHost;
const LONGEST_GAP_MS = 300;

/** Sends SIGKILL to one of a world's processes after another, and counts those that it hit. */
export class Killer {
  kills = 0;

  constructor(
    private readonly world,
    private readonly random,
    private readonly tally,
  ) {}

  /** A command spends most of its life starting Node, so some kills are aimed at whoever has just written. */
  async strike() {
    const { world, random } = this;
    const ledger = random.chance(0.4) ? random.pick(Object.keys(world.ledgers)) : undefined;
    const hasChanged = await this.#wait(random.below(LONGEST_GAP_MS), ledger);
    const candidates = world.processes();
    const writer = hasChanged && world.read(ledger).entries.at(-1)?.commit.by.pid;
    const victim = candidates.find(({ pid }) => pid === writer) ?? random.pick(candidates);
    const name = victim && (await this.#kill(victim));
    if (!name) return;
    this.kills++;
    this.tally.add("kills");
    this.tally.add(`kills of ${name}`);
    if (victim.pid === writer) this.tally.add("kills just after the victim's own commit");
  }

  /** Gives what the process was, unless it had gone by itself. */
  async #kill({ pid, start }) {
    const child = this.world.children.get(pid);
    const argv = child ? [] : (processes.source.commands().get(pid) ?? []);
    if (processes.identify(pid)?.start !== start) return undefined;
    processes.signal(pid, "SIGKILL");
    if (child) return (await child.exited)[1] === "SIGKILL" && child.name;
    if (argv.some((word) => word.endsWith("watcher.cjs"))) return "a detached watcher";
    return argv.some((word) => word.includes("herdbook_gate")) ? "a wrapper" : "a program, or another descendant";
  }

  /** True if it was cut short by a write to this ledger. */
  #wait(ms, ledger) {
    const path = this.world.ledgers[ledger];
    return new Promise((resolve) => {
      const finish = (hasChanged) => {
        clearTimeout(timer);
        watcher?.close();
        resolve(hasChanged);
      };
      const timer = setTimeout(finish, ms, false);
      const onChange = (_, name) => name === basename(path) && finish(true);
      const watcher = path && existsSync(path) ? watch(dirname(path), onChange) : undefined;
    });
  }
}
