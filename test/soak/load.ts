/** What no kill excuses: damage, or a stack trace. */
const INEXCUSABLE = /is damaged at|has vanished|cut short|^\s+at .*:\d+:\d+/m;

/** Users who each run one command after another, and keep every answer that promised something. */
export class Load {
  /** Each has a `kind`, and the fields of an event that its `ledger` must therefore have. */
  acknowledgements = [];
  faults = [];
  isStopping = false;
  #eventCount = 0;

  constructor(
    private readonly world,
    private readonly random,
  ) {}

  /** Resolves once `isStopping` is set and the last commands have ended. */
  async run() {
    const repeat = async (work) => {
      while (!this.isStopping) await work();
    };
    const supervising = repeat(() => this.#command("herdbook start"));
    await Promise.all([
      repeat(() => this.#trigger()),
      repeat(() => this.#detachAndCancel()),
      repeat(() => this.#claimAndRelease()),
      repeat(() => this.#submit("docs")),
      // Two callers share this project's ids, and so race to submit and to run each.
      repeat(() => {
        const eventId = `event-${++this.#eventCount}`;
        return Promise.all([this.#submit("blog", eventId), this.#submit("blog", eventId)]);
      }),
    ]);
    let isSupervised = true;
    const stopped = supervising.finally(() => (isSupervised = false));
    // One that is still starting cannot be asked yet.
    while (isSupervised) await this.#command("herdbook stop");
    await stopped;
  }

  /** A job whose watcher was killed ends on record with the next command that writes. */
  async settle() {
    const events = this.world.events("fleet");
    const ended = new Set(events.filter(({ type }) => type === "job.ended").map(({ jobId }) => jobId));
    for (const { type, jobId } of events) if (type === "job.started" && !ended.has(jobId)) await this.#cancel(jobId);
  }

  async #trigger() {
    const job = (await this.#command("herdbook trigger quick --json"))?.job;
    if (job) this.#acknowledge("job end", "fleet", { type: "job.ended", jobId: job.id, status: job.status });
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

  #acknowledge(kind, ledger, event) {
    this.acknowledgements.push({ kind, ledger, event });
  }
}
