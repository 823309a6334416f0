import { watchedJobs } from "../../src/projections/running-jobs.js";
import { uncertaintyOf } from "../../src/projections/submission.js";
import { MOST_SLOTS } from "./config-file.js";
import { CLAIMABLE, PROJECTS, WORKERS } from "./site.js";

const EVENT_IDS = 6;
const DELIVERY_IDS = 8;
const SCHEDULES = { ticker: "often", builder: "minutely", listener: "push" };

/** The people and scripts that use the machine. They see the ledgers through `replays`. */
export class Workload {
  constructor(
    private readonly machine,
    private readonly random,
    private readonly replays,
    private readonly operator,
    private readonly config,
  ) {}

  /** Commands come in bursts, since it takes company to race. */
  begin(durationMs, bursts, theme) {
    const { random } = this;
    this.#at(0, () => this.operator.startServices());
    for (let left = bursts; left > 0; left--) {
      const ms = random.below(durationMs);
      const next = left % 2 ? this.#themes[theme] : random.pick(Object.values(this.#users));
      for (let size = random.between(1, 3); size > 0; size--) this.#at(ms + random.below(20), next);
    }
  }

  /** One of each kind of work, for a scenario that is short enough to be crashed at every write. */
  beginTour() {
    const { random } = this;
    const tour = [
      ["start"],
      ["trigger", { agent: "builder", detach: random.chance(0.5) }],
      ["submit", { eventId: "event-0", project: "docs", waitMs: 2000 }],
      ["claim", { path: random.pick(CLAIMABLE), owner: "ana", ttlMs: 100 }],
    ];
    for (const command of tour) this.#at(random.below(300), () => command);
    this.#at(400, () => this.#cancel());
    this.#at(500, () => this.#deliver("listener"));
    this.#at(900, () => tour[2]);
  }

  /** Each gives a command and its options. One burst is one user's. */
  #users = {
    operator: () => (this.random.chance(0.7) ? ["start"] : ["stop", { force: this.random.chance(0.3) }]),
    developer: () => (this.random.chance(0.3) ? this.#cancel() : this.#trigger("ticker", "builder", "publisher")),
    script: () => (this.random.chance(0.3) ? this.#switch() : this.#trigger("ticker", "builder", "spender")),
    sender: () => this.#deliver("listener"),
    agent: () => this.#claimOrRelease(),
    dispatcher: () => this.#reconcile() ?? this.#submit(),
  };

  /** The user who does half of the work of a storm with that theme. */
  #themes = {
    jobs: () => this.#thenPerhapsCancel(this.#trigger("builder")),
    dispatch: () => (this.random.chance(0.3) && this.#reconcile()) || this.#submit(),
    hooks: () => this.#thenPerhapsCancel(this.#trigger("publisher")),
    retries: () => this.#withService(this.#trigger("listener", "ticker")),
    budgets: () => this.#trigger("spender"),
    webhooks: () => this.#withService(this.#deliver("listener")),
    reloads: () => this.#withService(this.random.chance(0.5) ? this.#editAndReload() : this.#trigger("builder")),
    workers: () => this.#withService(this.#useWorkers()),
  };

  #thenPerhapsCancel(command) {
    if (this.random.chance(0.4)) this.#at(this.random.below(600), () => this.#cancel());
    return command;
  }

  /** As a service manager would, this starts again whatever has died. */
  #withService(command) {
    this.operator.startServices();
    this.#at(this.random.between(50, 100), () => command);
  }

  #trigger(...agents) {
    return ["trigger", { agent: this.random.pick(agents), detach: this.random.chance(0.4) }];
  }

  #cancel() {
    const { state } = this.replays.fleet;
    const { jobId } =
      this.random.pick([...watchedJobs(state).map(({ start }) => start), ...(state.retries ?? [])]) ?? {};
    if (jobId) this.machine.faults.beforeCancel();
    return jobId && ["cancel", { jobId, graceMs: this.random.pick([0, 200]) }];
  }

  #switch() {
    const [agent, schedule] = this.random.pick(Object.entries(SCHEDULES));
    return ["switch", { agent, schedule, on: this.random.chance(0.6) }];
  }

  /** From so few ids that some come twice. */
  #deliver(agent) {
    return ["deliver", { agent, schedule: "push", deliveryId: `${agent}-${this.random.below(DELIVERY_IDS)}` }];
  }

  /** Some edits are not valid, and some are never reloaded. */
  #editAndReload() {
    const { random, config } = this;
    if (random.chance(0.15)) config.spoil();
    else config.edit(random.between(1, MOST_SLOTS));
    return random.chance(0.8) ? ["reload"] : this.#trigger("builder");
  }

  #useWorkers() {
    const { random } = this;
    if (random.chance(0.1)) return ["stop", { worker: random.pick(WORKERS), force: random.chance(0.5) }];
    if (random.chance(0.1)) return this.#editAndReload();
    return this.#thenPerhapsCancel(random.chance(0.3) ? this.#deliver("traveller") : this.#trigger("traveller"));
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

  #at(ms, choose) {
    const run = () => {
      const command = this.operator.isRepairing ? undefined : choose();
      if (command) this.operator.terminal.run(...command);
    };
    this.machine.timeline.schedule(ms, { label: "a user acts", run });
  }
}
