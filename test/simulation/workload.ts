import { uncertaintyOf } from "../../src/projections/submission.js";
import { COMMANDS } from "./commands.js";
import { AGENTS, CLAIMABLE, PROJECTS } from "./site.js";

const EVENT_IDS = 6;
const REPAIR_LOOK_MS = 100;

/** The people and scripts that use the machine. They see the ledgers through `replays`. */
export class Workload {
  #isRepairing = false;

  constructor(
    private readonly machine,
    private readonly random,
    private readonly replays,
    /** `warn` and `onCancelled`, for every command. */
    private readonly listeners,
  ) {}

  /** Commands come in bursts, since it takes company to race. */
  begin(durationMs, bursts) {
    const { machine, random } = this;
    this.#at(0, () => ["start"]);
    for (let left = bursts; left > 0; left--) {
      const [ms, next] = [random.below(durationMs), random.pick(Object.values(this.#users))];
      for (let size = random.between(1, 3); size > 0; size--) this.#at(ms + random.below(20), next);
    }
    machine.onPowerLoss = () => this.#recover();
  }

  /** One of each kind of work, for a scenario that is short enough to be crashed at every write. */
  beginTour() {
    const { machine, random } = this;
    const tour = [
      ["start"],
      ["trigger", { agent: "builder", detach: random.chance(0.5) }],
      ["submit", { eventId: "event-0", project: "docs", waitMs: 2000 }],
      ["claim", { path: random.pick(CLAIMABLE), owner: "ana", ttlMs: 100 }],
    ];
    for (const command of tour) this.#at(random.below(300), () => command);
    this.#at(400, () => this.#cancel());
    this.#at(900, () => tour[2]);
    machine.onPowerLoss = () => this.#recover();
  }

  /** Does what an operator would to bring all work to an end. False once nothing is left. */
  windDown() {
    const { fleet, claims, dispatch } = this.replays;
    const living = [...this.machine.processes.living.values()];
    if (this.#isRepairing) return true;
    const isUnderWay = (command) => living.some(({ name }) => name === command);
    if (fleet.state.supervisor && !isUnderWay("stop")) return this.#run("stop", {});
    // Early, since a step back of the clock makes a claim last, and a watcher may be waiting for its workspace.
    const claim = [...claims.state.leases.values()].find(({ expiresAt }) => expiresAt);
    if (claim && !isUnderWay("release"))
      return this.#run("release", { path: claim.workspace.path, owner: claim.owner });
    if (living.length > 0) return true;
    const [job] = fleet.state.jobs.keys();
    if (job) return this.#run("cancel", { jobId: job, graceMs: 0 });
    const submissions = [...dispatch.state.unfinished.values()];
    const uncertain = submissions.find(uncertaintyOf);
    if (uncertain) return this.#run("reconcile", { eventId: uncertain.eventId, decision: "drop" });
    const [{ eventId, payload } = {}] = submissions;
    if (eventId) return this.#run("submit", { eventId, project: payload.project, waitMs: 2000 });
    return claims.state.leases.size > 0 && this.#run("sweep");
  }

  /** Each gives a command and its options. One burst is one user's. */
  #users = {
    operator: () => (this.random.chance(0.7) ? ["start"] : ["stop", { force: this.random.chance(0.3) }]),
    developer: () => (this.random.chance(0.3) ? this.#cancel() : this.#trigger()),
    script: () => (this.random.chance(0.15) ? this.#switch() : this.#trigger()),
    agent: () => this.#claimOrRelease(),
    scheduler: () => this.#submit(),
    dispatcher: () => this.#reconcile() ?? this.#submit(),
  };

  #trigger() {
    return ["trigger", { agent: this.random.pick(AGENTS).name, detach: this.random.chance(0.4) }];
  }

  #cancel() {
    const jobId = this.random.pick([...this.replays.fleet.state.jobs.keys()]);
    if (jobId) this.machine.faults.beforeCancel();
    return jobId && ["cancel", { jobId, graceMs: this.random.pick([0, 200]) }];
  }

  #switch() {
    const { name, schedules } = this.random.pick(AGENTS);
    return ["switch", { agent: name, schedule: Object.keys(schedules)[0], on: this.random.chance(0.6) }];
  }

  #claimOrRelease() {
    const { random } = this;
    const own = random.pick([...this.replays.claims.state.leases.values()].filter(({ expiresAt }) => expiresAt));
    if (own && random.chance(0.4)) return ["release", { path: own.workspace.path, owner: own.owner }];
    if (random.chance(0.1)) return ["sweep"];
    const [path, owner] = [random.pick(CLAIMABLE), random.pick(["ana", "ben"])];
    return ["claim", { path, owner, ttlMs: random.between(50, 1000), steal: random.chance(0.1) }];
  }

  /** From so few ids that many are retries. */
  #submit() {
    const number = this.random.below(EVENT_IDS);
    const project = PROJECTS[number % PROJECTS.length];
    return ["submit", { eventId: `event-${number}`, project, waitMs: this.random.pick([0, 300, 2000]) }];
  }

  #reconcile() {
    const uncertain = [...this.replays.dispatch.state.unfinished.values()].find(uncertaintyOf);
    const decision = this.random.pick(["resend", "drop", "completed"]);
    return uncertain && ["reconcile", { eventId: uncertain.eventId, decision }];
  }

  /** Damage is repaired before anything else runs, however often the repair itself is cut short. */
  #recover() {
    if (this.#isRepairing) return;
    this.#isRepairing = true;
    let repair: { isAlive: boolean; outcome?: string } | undefined;
    const isPrecaution = this.random.chance(0.3);
    const look = () => {
      const isDamaged = Object.values(this.replays).some((replay) => replay.isDamaged);
      const isDue = isDamaged || (repair ? repair.outcome !== "ok" : isPrecaution);
      if (!repair?.isAlive && isDue) repair = this.#run("repair");
      this.#isRepairing = repair?.isAlive === true;
      if (this.#isRepairing) lookLater();
      else this.#run("start");
    };
    const lookLater = () => this.machine.timeline.schedule(REPAIR_LOOK_MS, { label: "the operator looks", run: look });
    lookLater();
  }

  #at(ms, choose) {
    const run = () => {
      const command = this.#isRepairing ? undefined : choose();
      if (command) this.#run(...command);
    };
    this.machine.timeline.schedule(ms, { label: "a user acts", run });
  }

  #run(name, options = {}) {
    const { machine } = this;
    const process = machine.launch(name, async (host, self) => {
      await COMMANDS[name](host, self, options);
      machine.tally.add(`command done: ${name}`);
    });
    const warn = (error) => process.isAlive && this.listeners.warn(error);
    machine.log(`runs ${name} as ${process.pid} ${JSON.stringify(options)}`);
    return Object.assign(process, this.listeners, { warn });
  }
}
