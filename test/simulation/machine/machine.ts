import { Random } from "../../support/random.js";
import { Timeline } from "./clock.js";
import { Faults } from "./faults.js";
import { hostOf } from "./host.js";
import { Locks } from "./locks.js";
import { Medium } from "./medium.js";
import { Network } from "./network.js";
import { loseUnsynced } from "./power-loss.js";
import { Processes } from "./processes.js";

/** Close to a minute's end, so that a short run meets a cron slot. */
const START = Date.parse("2027-03-01T08:59:57Z");

/** One simulated computer. All that happens on it follows from the seed. */
export class Machine {
  medium = new Medium();
  timeline = new Timeline(START);
  processes = new Processes(this.timeline);
  locks = new Locks(this);
  network = new Network(this);
  /** The last wrapper that was spawned for each run's id. */
  runs = new Map();
  /** The runs whose programs have started, in order. */
  ran = [];
  /** The Node processes that have a task under way, outermost first. */
  executing = [];
  /** The paths written since somebody last cleared this. */
  changed = new Set();
  onProgramStart = (_run) => {};
  onPowerLoss = () => {};
  onError = (_error) => {};
  /** The code of a detached watcher. */
  watcherMain = (_host, _kind, _subject) => {};
  #watches = new Set();

  constructor(
    seed,
    readonly tally,
    readonly log,
  ) {
    this.random = new Random(seed, "machine");
    this.faults = new Faults(this, new Random(seed, "faults"));
  }

  perform(task) {
    const { owner, label, run } = task;
    this.log(owner ? `${owner.name} ${owner.pid} ${label}` : label);
    this.executing.push(owner);
    try {
      run();
    } catch (error) {
      if (!owner || owner.isAlive) throw error;
    } finally {
      this.executing.pop();
    }
  }

  /** Starts a Node process. `main` is given its host. */
  launch(name, main) {
    const process = this.processes.start({ name });
    this.#startNode(process, main);
    return process;
  }

  startWatcher(process, kind, ...operands) {
    this.#startNode(process, (host) => this.watcherMain(host, kind, ...operands));
  }

  #startNode(process, main) {
    const run = async () => {
      try {
        await main(process.host, process);
        process.outcome = "ok";
      } catch (error) {
        if (!process.isAlive) return;
        process.outcome = error.code;
        this.onError(error);
      }
    };
    process.host = hostOf(this, process);
    this.timeline.schedule(this.random.below(20), { owner: process, run, label: "starts" });
  }

  /** As Node does, a process exits when it has nothing but background timers left. */
  endIdleProcesses() {
    for (const process of this.processes.living.values()) {
      const isIdle = process.host && !this.timeline.tasks.some((task) => task.owner === process && !task.background);
      if (!isIdle) continue;
      if (!process.outcome) this.onError(new Error(`${process.name} exited while it still awaited something`));
      this.log(`${process.name} ${process.pid} exits: ${process.outcome}`);
      this.processes.end(process);
    }
  }

  yieldTurn(owner) {
    return new Promise((run) => this.timeline.schedule(this.random.below(5), { owner, run, label: "has spawned" }));
  }

  watch(owner, path, run) {
    const watch = { owner, path, run };
    this.#watches.add(watch);
    return () => this.#watches.delete(watch);
  }

  noteChange(changedPath) {
    this.changed.add(changedPath);
    for (const { owner, path, run } of this.#watches) {
      // A notice is a hint, and may never come.
      if (path === changedPath && owner.isAlive && this.random.chance(0.8))
        this.timeline.schedule(this.random.below(10), { owner, run, background: true, label: "is told of a change" });
    }
  }

  losePower() {
    this.processes.reboot();
    loseUnsynced(this.medium.root, this.random, (name, fate) => {
      if (name !== "ledger.jsonl") return this.tally.add(`power loss: other file's ${fate}`);
      this.tally.add(`power loss: ledger's ${fate}`);
      this.log(`a ledger has its ${fate}`);
    });
    this.onPowerLoss();
  }
}
