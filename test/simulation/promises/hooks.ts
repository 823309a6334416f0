const [CHECK, PUBLISH, NOTIFY] = ["after_run[0]", "after_run[1]", "on_error[0]"];

/** A job's hooks run after it, one at a time, as their rules say. What is recorded of each is true. */
export class Hooks {
  /** By job id, the last boot in which a cancel of its shell hooks must hold. */
  #cancelledThrough = new Map();

  constructor(
    private readonly machine,
    private readonly insist,
    private readonly starts,
  ) {}

  onProgramStart(run) {
    const { jobId, hook } = this.starts.get(run.id) ?? {};
    if (!hook) return;
    const rival = this.#runsOf(jobId).find((other) => other !== run && other.isRunning);
    this.insist(!rival, () => `${hook} of ${jobId} started while ${rival.id} was running`);
    const isCancelled = hook !== NOTIFY && this.machine.processes.boot <= this.#cancelledThrough.get(jobId);
    this.insist(!isCancelled, () => `${hook} of ${jobId} started after its cancel`);
    const isAllowed = hook !== PUBLISH || this.#runOf(jobId, CHECK)?.exitCode === 0;
    this.insist(isAllowed, () => `${hook} of ${jobId} started, though ${CHECK} had not succeeded`);
  }

  /** A cancel that says that a full disk kept it out of the ledger is not synced, and a power loss may undo it. */
  onCancelled({ jobId, unrecorded }) {
    this.#cancelledThrough.set(jobId, unrecorded ? this.machine.processes.boot : Number.POSITIVE_INFINITY);
    const run = [CHECK, PUBLISH].map((hook) => this.#runOf(jobId, hook)).find((each) => each?.isRunning);
    this.insist(!run, () => `${run.id} of ${jobId} runs on after its cancel was answered`);
    this.machine.tally.add("checked: cancels of hooks");
  }

  onEvent({ type, jobId, hook, status, detail }) {
    if (type !== "hook.ended") return;
    const run = this.#runOf(jobId, hook);
    const isOfThisBoot = run?.wrapper.boot === this.machine.processes.boot;
    const left = isOfThisBoot ? run.leftStatus : undefined;
    const isTrue = {
      succeeded: run?.exitCode === 0,
      failed: left !== "0",
      cancelled: left === undefined || run.wasSignalled,
      lost: left === undefined,
      // A coordinator says this of one that its worker has no end of, as after a repair.
      skipped: !run || (!isOfThisBoot && /^it is for \w+ to run$/.test(detail)),
      interrupted: !run,
    }[status];
    this.insist(isTrue && !run?.isRunning, () => `${hook} of ${jobId} was recorded as ${status}, and left "${left}"`);
    this.machine.tally.add(`hook outcome: ${status}`);
  }

  afterRun(jobs) {
    for (const [jobId, { start, end, events, isWrittenOff }] of jobs) {
      if (!start.hooks || isWrittenOff) continue;
      const due = end.status === "failed" ? [CHECK, PUBLISH, NOTIFY] : [CHECK, PUBLISH];
      const ended = events.flatMap(({ type, hook, status }) =>
        type === "hook.ended" && status !== "interrupted" ? hook : [],
      );
      this.insist(String(ended) === String(due), () => `${jobId} was due the hooks ${due}, and had ${ended}`);
    }
  }

  #runsOf(jobId) {
    return this.machine.ran.filter(({ id }) => this.starts.get(id)?.jobId === jobId);
  }

  #runOf(jobId, hook) {
    return this.#runsOf(jobId).find(({ id }) => this.starts.get(id).hook === hook);
  }
}
