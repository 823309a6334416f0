import { garbled } from "./power-loss.js";

/** The chance of each fault at each opportunity, where a seed has that fault at all. */
const RATES = {
  kill: 0.012,
  powerLoss: 0.005,
  failedSync: 0.04,
  interruption: 0.01,
  secondHolder: 0.25,
  tear: 0.15,
  fullAtCancel: 0.25,
  killAtGate: 0.1,
  lostMessage: 0.1,
  repeatedMessage: 0.3,
  lateMessage: 0.15,
};
const NO_RATES = Object.fromEntries(Object.keys(RATES).map((name) => [name, 0]));

/** Decides what goes wrong, and when. Nothing does until `begin`. */
export class Faults {
  /** How many places for a crash have been passed. */
  crashPoints = 0;
  /** `{ kind, point }`: one crash at a chosen place. */
  planned;
  #rates = NO_RATES;
  #fullUntil = 0;

  constructor(
    private readonly machine,
    private readonly random,
  ) {}

  /** Each seed leaves out some kinds of fault, since a run with all of them gets deep into none. */
  begin(durationMs, cacheDirectories) {
    const { random, machine } = this;
    this.#rates = Object.fromEntries(
      Object.entries(RATES).map(([name, rate]) => [name, random.pick([0, 1, 2]) * rate]),
    );
    for (const [label, strike] of Object.entries(this.#mishaps(cacheDirectories))) {
      for (let left = random.pick([0, 0, 1, 2]); left > 0; left--)
        machine.timeline.schedule(random.below(durationMs), { label, run: () => strike() && this.#note(label) });
    }
  }

  end() {
    this.#rates = NO_RATES;
    this.#fullUntil = 0;
  }

  /** Those that strike between steps. Each gives something false if it found nothing to strike. */
  #mishaps(cacheDirectories) {
    const { random } = this;
    const { timeline, processes, medium, network } = this.machine;
    const someProcess = (isWanted) => random.pick([...processes.living.values()].filter(isWanted));
    const someCache = () => random.pick(cacheDirectories.flatMap((path) => medium.filesUnder(path))) ?? [];
    const strike = (target, action) => {
      if (target) action(target);
      return target;
    };
    const kill = (isWanted) => () => strike(someProcess(isWanted), (victim) => processes.end(victim));
    const stepClock = (sign) => () =>
      strike(timeline, () => timeline.stepWallClock(sign * random.below(random.pick([3000, 10_000, 200_000]))));
    return {
      "node process killed between writes": kill(({ host }) => host),
      "wrapper killed": kill(({ name }) => name === "wrapper"),
      "program killed": kill(({ name }) => name === "program"),
      "process suspended": () =>
        strike(
          someProcess(({ host }) => host),
          (victim) => Object.assign(victim, { suspendedUntil: timeline.monotonic + random.below(6000) }),
        ),
      "clock stepped forward": stepClock(1),
      "clock stepped back": stepClock(-1),
      "disk filled": () => this.#fillDisk(),
      "link cut": () => strike(random.pick([...network.links.values()]), (link) => link.cut(random.below(3000))),
      "cache deleted": () => strike(someCache()[0], (path) => medium.remove(path)),
      "cache corrupted": () =>
        strike(someCache()[1], (file) => Object.assign(file, { bytes: garbled(file.bytes, 0, random) })),
    };
  }

  /** Left to chance, a cancel would hardly ever meet a full disk. */
  beforeCancel() {
    if (this.#strikes("fullAtCancel")) this.#fillDisk();
  }

  #fillDisk() {
    this.#fullUntil = this.machine.timeline.monotonic + this.random.between(100, 1500);
    return true;
  }

  /** A function that crashes, if this is the place for it. */
  crashDue(process, where, path) {
    const point = ++this.crashPoints;
    const kinds = ["kill", "powerLoss"];
    // Left to chance, a fragment would hardly ever land just before another holder's append.
    const isTorn = this.machine.locks.held.length > 1 && where === "part-way through append" && this.#strikes("tear");
    // Nor would a kill often come between a start's commit and its program.
    const isAtGate = where === "before opening a gate" && this.#strikes("killAtGate");
    const byChance = isTorn || isAtGate ? "kill" : kinds.find((name) => this.#strikes(name));
    const kind = this.planned?.point === point ? this.planned.kind : byChance;
    if (!kind || !process.isAlive) return undefined;
    return () => {
      this.#note(`${kind === "kill" ? "kill" : "power loss"} ${where}`, `${process.name} ${process.pid}, ${path}`);
      if (kind === "kill") this.machine.processes.end(process);
      else this.machine.losePower();
    };
  }

  /** Lets another process act between two system calls of this one, even if that takes a lock which is held. */
  maybeInterrupt(process) {
    const { machine } = this;
    const { timeline, locks, executing } = machine;
    const isLocked = locks.held.length > 0 && this.#strikes("secondHolder");
    if (!isLocked && !this.#strikes("interruption")) return;
    const task = timeline.tasks.find(
      ({ canInterrupt, owner, lockPath, at }) =>
        canInterrupt &&
        locks.held.includes(lockPath) === isLocked &&
        (isLocked || at < timeline.monotonic + 50) &&
        owner !== process &&
        !executing.includes(owner) &&
        !(owner.suspendedUntil > timeline.monotonic),
    );
    if (!task) return;
    this.#note(isLocked ? "two lock holders" : "interrupted between system calls", `${process.name} ${process.pid}`);
    timeline.remove(task);
    machine.executing.push(process);
    machine.perform(task);
    machine.executing.pop();
  }

  /** A disk that is nearly full still has room for some writes. */
  isOutOfRoom(chance = 0.7) {
    const isRefused = this.machine.timeline.monotonic < this.#fullUntil && this.random.chance(chance);
    return isRefused && this.#note("write refused by a full disk");
  }

  /** After how long a message arrives, each time that it does. */
  delaysOfMessage({ mayRepeat }) {
    const { random } = this;
    if (this.#strikes("lostMessage") && this.#note("message lost")) return [];
    const isLate = this.#strikes("lateMessage") && this.#note("message delayed");
    const isRepeated = mayRepeat && this.#strikes("repeatedMessage") && this.#note("message repeated");
    return [random.below(isLate ? 4000 : 10), ...(isRepeated ? [random.below(random.pick([20, 4000]))] : [])];
  }

  isSyncFailing() {
    return this.#strikes("failedSync") && this.#note("failed fsync");
  }

  /** All but the newline is the part that is most easily taken for the whole. */
  partOf(length) {
    return this.random.chance(0.2) ? Math.max(0, length - 1) : this.random.below(length);
  }

  #strikes(name) {
    return this.random.chance(this.#rates[name]);
  }

  #note(fault, detail = "") {
    this.machine.tally.add(`fault: ${fault}`);
    this.machine.log(`FAULT ${fault} ${detail}`);
    return true;
  }
}
