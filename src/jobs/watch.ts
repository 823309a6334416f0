import { DEFAULT_GRACE_MS } from "../commands/jobs.js";
import { isOver, RUN_POLL_MS } from "../commands/runs.js";
import type { JobAction, JobView } from "../commands/steps.js";
import { nextStep } from "../commands/steps.js";
import { Alarm } from "../common/alarm.js";
import { pause } from "../common/clock.js";
import { isDiskFull } from "../errors/disk.js";
import { isSameProcess } from "../events/process-identity.js";
import type { Job } from "../projections/job.js";
import { isHandledRemotely, runningHook } from "../projections/job.js";
import { watchedJob } from "../projections/running-jobs.js";
import { commitDeferred, commitOrDefer, hasDeferred } from "../state/deferred.js";
import type { FleetStore } from "../state/fleet-store.js";
import { removePrivateFiles } from "../state/private-files.js";
import { AgentRun } from "./steps/agent-run.js";
import { dependenciesIn } from "./steps/hooks.js";
import { readStepFile } from "./steps/step-file.js";
import { recordStepEnd, StepRun, startStep } from "./steps/step-run.js";

/** The polling interval for waits that send no notification: a leased workspace, a full disk or a worker. */
const SLOW_POLL_MS = 1000;

/** Takes one job through its steps: it observes the job, calls `nextStep`, and performs the action. */
export class Watch {
  /** Resolves when the job's end is on record, or the job has another watcher. */
  readonly ended: Promise<void>;
  readonly #markEnded: () => void;
  readonly #alarm: Alarm;
  #job: Job | undefined;
  #agent: AgentRun | undefined;
  #step: StepRun | undefined;
  #dependencies: JobView["dependencies"];
  #hasChild = false;
  #isAbandoned = false;
  #pid: number | undefined;

  constructor(
    private readonly store: FleetStore,
    private readonly jobId: string,
    childExited?: Promise<unknown>,
  ) {
    this.#alarm = new Alarm(store.host.clock);
    ({ promise: this.ended, resolve: this.#markEnded } = Promise.withResolvers<void>());
    this.#hasChild = childExited !== undefined;
    childExited?.then(() => {
      this.#hasChild = false;
      this.#alarm.ring();
    });
  }

  /** Passes in the job's latest state, or undefined if the job has settled or the ledger cannot be read. */
  notice(job: Job | undefined): void {
    if (job === this.#job) return;
    this.#job = job;
    this.#alarm.ring();
  }

  /** Another process is to take the job over, though the disk is too full to record that yet. */
  abandon(): void {
    this.#isAbandoned = true;
    this.#alarm.ring();
  }

  /** For the user, who must find the job's processes if the ledger is lost. */
  get description(): string {
    return this.#pid ? `${this.jobId} (process group ${this.#pid})` : this.jobId;
  }

  /** Resolves when the job and its hooks have ended, or have another watcher. After a failure it can be called again. */
  async run(): Promise<void> {
    const { store, jobId } = this;
    // Yield first, so that the caller can add listeners before even the fastest job's end is recorded.
    await pause(store.host.clock);
    while (!this.#isAbandoned) {
      const job = watchedJob(store.ledger.read(), jobId);
      this.#job = job;
      this.#pid ??= job?.start.process?.pid;
      if (!job) removePrivateFiles(store, jobId);
      if (!job || isHandledRemotely(job) || !isSameProcess(job.watcher, store.host.processes.self))
        return this.#markEnded();
      if (job.end) this.#markEnded();
      const view = await this.#look(job);
      const waitMs = await this.#act(job, view, nextStep(job, view));
      if (waitMs > 0) await this.#alarm.sleep(waitMs);
    }
    this.#markEnded();
  }

  async #look(job: Job): Promise<JobView> {
    const { store } = this;
    this.#agent = job.end || !job.start.process ? undefined : (this.#agent ?? new AgentRun(store, job));
    const started = runningHook(job)?.start;
    if (started?.runId !== this.#step?.start.runId) this.#step = started && new StepRun(store, job, started);
    if (job.end && !this.#dependencies) {
      const file = readStepFile(store, store.folderOf(this.jobId));
      this.#dependencies = file ? dependenciesIn(file) : {};
    }
    return { agent: await this.#agent?.view(), step: this.#step?.view(), dependencies: this.#dependencies };
  }

  /** Performs the action, and returns how long to wait before checking again. */
  async #act(job: Job, view: JobView, next: JobAction): Promise<number> {
    const { store, jobId } = this;
    switch (next.action) {
      case "wait":
        return Math.min(next.ms, this.#step ? RUN_POLL_MS : (this.#agent?.pollMs(this.#hasChild) ?? SLOW_POLL_MS));
      case "request_stop": {
        const stop = { kind: "stop_job", jobId, reason: next.limit, graceMs: DEFAULT_GRACE_MS } as const;
        // If the disk is too full to record the stop request, enforce the limit anyway.
        if (!(await commitOrDefer(store, stop))) await this.#terminateAgent(view, stop.graceMs);
        return 0;
      }
      case "terminate_agent":
        await this.#terminateAgent(view, next.graceMs);
        return 0;
      case "finish_agent":
        // Commit deferred commands first, since a deferred stop may be the reason that the job ended.
        await (hasDeferred(store) ? commitDeferred(store) : this.#agent?.finish(job, view.agent?.exit));
        return 0;
      case "start_step":
        return this.#doStepWork(job, view, async () => {
          const started = await startStep(store, job, next.step);
          if (started === "workspace_occupied") return SLOW_POLL_MS;
          void started?.exited.then(this.#alarm.ring);
          return 0;
        });
      case "terminate_step":
        await this.#step?.terminate(() => Math.min(next.graceMs, this.#job?.hookStop?.graceMs ?? next.graceMs));
        return 0;
      case "finish_step":
        return this.#doStepWork(job, view, async () => {
          await (this.#step?.finish(job, next.step, next.result) ?? recordStepEnd(store, job, next.step, next.result));
          return 0;
        });
    }
  }

  async #terminateAgent({ agent }: JobView, firstGraceMs: number): Promise<void> {
    if (agent) await this.#agent?.terminate(agent, () => this.#job?.stop?.graceMs ?? firstGraceMs);
  }

  /** A step that finds the disk full must not keep the limits of a running agent from being enforced. */
  async #doStepWork(job: Job, { agent }: JobView, work: () => Promise<number>): Promise<number> {
    try {
      if (!hasDeferred(this.store)) return await work();
      // A deferred command may be a cancel, which changes the next action.
      await commitDeferred(this.store);
      return 0;
    } catch (error) {
      if (job.end || (agent && isOver(agent)) || !isDiskFull(error)) throw error;
      return SLOW_POLL_MS;
    }
  }
}
