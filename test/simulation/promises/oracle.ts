import { dispatchLedgerKind } from "../../../src/dispatch/store.js";
import { fleetLedgerKind } from "../../../src/state/fleet-store.js";
import { claimsLedgerKind } from "../../../src/workspaces/claims.js";
import { STATE, WORKERS } from "../site.js";
import { Acknowledged } from "./acknowledged.js";
import { Breaches } from "./breach.js";
import { checkBudget } from "./budgets.js";
import { checkCost, MOST_LEDGER_BYTES } from "./cost.js";
import { Deliveries } from "./deliveries.js";
import { Hooks } from "./hooks.js";
import { jobRecordsIn } from "./job-records.js";
import { AtMostOnce } from "./once.js";
import { OneTruth } from "./one-truth.js";
import { checkPast } from "./past.js";
import { Reloads } from "./reloads.js";
import { Replay } from "./replay.js";
import { checkRetries } from "./retries.js";
import { ScratchCopy } from "./scratch-copy.js";
import { checkRemoteEnd } from "./workers.js";

const KINDS = {
  fleet: fleetLedgerKind,
  claims: claimsLedgerKind,
  dispatch: dispatchLedgerKind,
  ...Object.fromEntries(WORKERS.map((name) => [name, fleetLedgerKind])),
};

/** Holds one machine to the five promises, and each feature to its own rules. It changes nothing on it. */
export class Oracle {
  breaches = new Breaches();
  replays = {};
  #boot = 1;
  /** The replays that a power loss has damaged, and that await their repair. */
  #damaged = new Set();

  constructor(
    private readonly machine,
    private readonly random,
    config,
  ) {
    for (const [name, kind] of Object.entries(KINDS))
      this.replays[name] = new Replay(machine, kind, STATE[name], (commit) => this.#onCommit(name, commit));
    this.acknowledged = new Acknowledged(machine, this.breaches.of(1));
    this.once = new AtMostOnce(machine, this.breaches.of(2));
    this.truth = new OneTruth(machine, this.breaches.of(3), this.replays.claims, this.once.starts);
    this.hooks = new Hooks(machine, this.breaches.of("hooks"), this.once.starts);
    this.deliveries = new Deliveries(machine, this.breaches.of("webhooks"));
    this.reloads = new Reloads(machine, this.breaches.of("reloads"), config);
    machine.onProgramStart = (run) => {
      for (const replay of Object.values(this.replays)) replay.catchUp();
      for (const check of [this.once, this.hooks, this.reloads]) check.onProgramStart(run);
      if (run.behaviour.costUsd) checkBudget(machine, this.breaches.of("budgets"));
    };
  }

  /** There is only one fleet here. */
  onWorkerSays(message) {
    if (message.includes("of another fleet")) this.breaches.add("workers", `a worker disowns its fleet: ${message}`);
  }

  /** Once all work has ended, everything that was owed must have been done. */
  afterRun() {
    const { machine, replays, breaches } = this;
    const jobs = jobRecordsIn(replays, machine);
    this.hooks.afterRun(jobs);
    this.deliveries.afterRun(jobs, replays.fleet);
    checkRetries(jobs, replays.fleet, machine.tally, breaches.of("retries"));
  }

  /** The replay of a ledger that a living simulated process has open. */
  replayFor({ path, options }) {
    if (this.machine.processes.living.get(options.by?.pid)?.host?.disk !== options.disk) return undefined;
    return Object.values(this.replays).find((replay) => replay.path === path);
  }

  afterStep() {
    const { changed, processes } = this.machine;
    const hasRebooted = processes.boot !== this.#boot;
    this.#boot = processes.boot;
    for (const replay of Object.values(this.replays)) {
      this.#checkDamage(replay, hasRebooted);
      this.acknowledged.check(replay);
      // A fresh reader's answers follow from these files alone.
      const caches = `${replay.directory}/cache`;
      const hasChanged = hasRebooted || [...changed].some((path) => path === replay.path || path.startsWith(caches));
      if (hasChanged && !replay.isDamaged && replay.entries.length > 0) this.#checkFreshReaders(replay);
    }
    changed.clear();
    this.truth.check();
  }

  #checkDamage(replay, hasRebooted) {
    if (!replay.isDamaged) this.#damaged.delete(replay);
    else if (hasRebooted) this.#damaged.add(replay);
    else if (!this.#damaged.has(replay)) this.breaches.add(1, `${replay.path} is damaged, with no power loss`);
  }

  #checkFreshReaders(replay) {
    const { machine, random, breaches } = this;
    const caches = random.chance(0.9) ? "present" : random.pick(["deleted", "corrupted"]);
    const copy = new ScratchCopy(machine.medium, replay, caches, random);
    checkPast(copy, replay, random, breaches.of(4));
    machine.tally.add(`checked: rewinds with caches ${caches}`);
    if (replay.size <= MOST_LEDGER_BYTES) return;
    checkCost(copy, replay, breaches.of(5));
    machine.tally.add("checked: cost on a ledger longer than the bound");
  }

  #onCommit(name, commit) {
    const types = commit.events.map(({ type }) => type);
    this.machine.log(`${name} ledger has ${commit.seq}, ${commit.id}: ${types.join(", ")}`);
    if (types.includes("ledger.repaired")) this.machine.tally.add("ledger: rebuilt by a repair");
    if (types.includes("job.adopted")) this.machine.tally.add("ledger: jobs adopted");
    this.once.onCommit(this.replays[name], commit);
    for (const event of commit.events) {
      this.truth.onEvent(event, name);
      this.hooks.onEvent(event);
      if (name !== "fleet") continue;
      this.reloads.onEvent(event);
      if (event.type === "job.ended" && event.worker) checkRemoteEnd(event, this.machine, this.breaches.of("workers"));
      this.machine.tally.add(`event: ${event.type}`);
    }
  }
}
