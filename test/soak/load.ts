import { WORKERS } from "./config.js";
import { workOwed } from "./owed.js";
import { until } from "./until.js";
import { postWebhook } from "./webhooks.js";

/** What no kill excuses: damage, or a stack trace. */
const INEXCUSABLE = /is damaged at|has vanished|cut short|^\s+at .*:\d+:\d+/m;

/** Users who each run one command after another, and keep every answer that promised something. */
export class Load {
  /** Each has a `kind`, and the fields of an event that its `ledger` must therefore have. */
  acknowledgements = [];
  faults = [];
  isStopping = false;
  #eventCount = 0;
  #deliveryCount = 0;
  #version = 1;

  constructor(
    private readonly world,
    private readonly random,
  ) {}

  /** Resolves once `isStopping` is set and the last commands have ended. */
  async run() {
    const { world } = this;
    const repeat = async (work) => {
      while (!this.isStopping) await work();
    };
    const stops = [
      ...(world.hasCluster ? WORKERS : []).map((name) =>
        this.#keepUp(`herdbook worker --name ${name}`, `herdbook stop --state .herdctl/workers/${name}`),
      ),
      this.#keepUp("herdbook start", "herdbook stop"),
    ];
    const agents = ["quick", "hooked", "flaky"];
    let turns = 0;
    await Promise.all([
      repeat(() => this.#trigger(agents[turns++ % agents.length])),
      world.hasCluster && repeat(() => this.#trigger("remote")),
      repeat(() => this.#detachAndCancel()),
      repeat(() => this.#spendAndReload()),
      repeat(() => this.#deliver()),
      repeat(() => this.#claimAndRelease()),
      repeat(() => this.#submit("docs")),
      // Two callers share this project's ids, and so race to submit and to run each.
      repeat(() => {
        const eventId = `event-${++this.#eventCount}`;
        return Promise.all([this.#submit("blog", eventId), this.#submit("blog", eventId)]);
      }),
    ]);
    // If the time runs out, the verdict says what is still owed.
    await until(() => workOwed(world.events("fleet")).length === 0);
    for (const stop of stops) await stop();
  }

  /** Runs a service again whenever it ends, and gives the function that stops it. */
  #keepUp(command, stopCommand) {
    let [isWanted, isUp] = [true, true];
    const serving = (async () => {
      while (isWanted) await this.#command(command);
    })()
      .catch((error) => this.faults.push(error.stack))
      .finally(() => (isUp = false));
    return async () => {
      isWanted = false;
      // One that is still starting cannot be asked yet.
      while (isUp) await this.#command(stopCommand);
      await serving;
    };
  }

  /** A job whose watcher was killed ends on record with the next command that writes. */
  async settle() {
    const events = this.world.events("fleet");
    const ended = new Set(events.filter(({ type }) => type === "job.ended").map(({ jobId }) => jobId));
    for (const { type, jobId } of events) if (type === "job.started" && !ended.has(jobId)) await this.#cancel(jobId);
  }

  async #trigger(agent) {
    const answer = await this.#command(`herdbook trigger ${agent} --json`);
    const job = answer?.job;
    if (job) this.#acknowledge("job end", "fleet", { type: "job.ended", jobId: job.id, status: job.status });
    return answer;
  }

  /** Two jobs race for the money that is left. Once it is gone, a new version of the config allows one job more. */
  async #spendAndReload() {
    const answers = await Promise.all([this.#trigger("paid"), this.#trigger("paid")]);
    if (!answers.some((answer) => answer?.error?.code === "BUDGET_REACHED")) return;
    this.#acknowledge("budget refusal", "fleet", { type: "trigger.refused", agent: "paid" });
    const version = ++this.#version;
    this.world.configure(version);
    if (!(await this.#command("herdbook reload --json"))?.success) return;
    const eventCount = this.world.events("fleet").length;
    this.#acknowledge("reload", "fleet", { type: "fleet.reloaded" }, { version, eventCount });
  }

  /** As a sender would, it posts until it is answered. Then it posts once more, and waits for the job. */
  async #deliver() {
    const deliveryId = `delivery-${++this.#deliveryCount}`;
    for (const kind of ["delivery", "repeated delivery"]) {
      const isTaken = async () => ["accepted", "duplicate"].includes(await postWebhook(this.world, deliveryId));
      if (await until(isTaken)) this.#acknowledge(kind, "fleet", { type: "webhook.received", deliveryId });
    }
    await until(() => this.world.events("fleet").some((event) => event.jobId && event.deliveryId === deliveryId));
  }

  async #detachAndCancel() {
    const job = (await this.#command("herdbook trigger slow --detach --json"))?.job;
    if (!job) return;
    this.#acknowledge("job start", "fleet", { type: "job.started", jobId: job.id });
    if (this.random.chance(0.6)) await this.#cancel(job.id);
  }

  async #cancel(jobId) {
    const answer = await this.#command(`herdbook cancel ${jobId} --json${this.random.pick(["", " --force"])}`);
    if (answer?.success) this.#acknowledge("cancel", "fleet", { type: "job.ended", jobId });
  }

  async #claimAndRelease() {
    const terms = `Work/${this.random.pick(["site", "docs"])} --owner ana --json`;
    const claim = (await this.#command(`fleet claim ${terms} --ttl 2s`))?.data;
    if (claim) {
      const type = claim.renewed ? "lease.renewed" : "lease.claimed";
      this.#acknowledge("claim", "claims", { type, leaseId: claim.claim.lease_id });
    }
    const released = (await this.#command(`fleet release ${terms}`))?.data?.released;
    if (released) this.#acknowledge("release", "claims", { type: "lease.released", leaseId: released.lease_id });
  }

  /** As a scheduler would, it submits one id until that has an end. An operator drops one that is uncertain. */
  async #submit(project, eventId = `event-${++this.#eventCount}`) {
    const selector = `--event-id ${eventId}`;
    for (;;) {
      const record = await this.#command(
        `herdr-dispatch event submit --project ${project} --task chore ${selector} --wait`,
      );
      if (record) this.#acknowledge("submission", "dispatch", { type: "task.submitted", eventId });
      if (record?.state === "completed")
        this.#acknowledge("completion", "dispatch", { type: "handler.ended", eventId });
      if (["completed", "failed"].includes(record?.state) || this.faults.length > 0) return;
      if (record?.uncertainty)
        await this.#command(`herdr-dispatch event reconcile ${selector} --confirmed --decision drop --reason lost`);
    }
  }

  async #command(command) {
    const { answer, stderr } = await this.world.run(command);
    if (INEXCUSABLE.test(stderr)) this.faults.push(`\`${command}\` said: ${stderr}`);
    return answer;
  }

  #acknowledge(kind, ledger, event, more = {}) {
    this.acknowledgements.push({ kind, ledger, event, ...more });
  }
}
