import { endJob } from "../../commands/jobs.js";
import type { Exit, RunState, RunView } from "../../commands/runs.js";
import { RUN_POLL_MS } from "../../commands/runs.js";
import type { JobOutcome } from "../../events/job.js";
import type { Job } from "../../projections/job.js";
import { countdown } from "../../runs/countdown.js";
import type { Run } from "../../runs/run.js";
import type { FleetStore } from "../../state/fleet-store.js";
import { Contained } from "../contained.js";
import { isOutputAtLimit, terminateJob } from "../limits.js";
import { outcomeOf } from "../outcome.js";
import { keepForHooks } from "./payload.js";

/** The polling interval for a child process, whose exit is notified, or a container, which is costly to inspect. */
const SLOW_POLL_MS = 1000;

/** The agent's program, as the job's watcher follows it on this machine. */
export class AgentRun {
  readonly #run: Run;
  readonly #contained: Contained | undefined;
  readonly #timeLeftMs: () => number;
  #termination: JobOutcome["termination"];

  constructor(
    private readonly store: FleetStore,
    private readonly job: Job,
  ) {
    const { container, timeoutMs = Number.POSITIVE_INFINITY } = job.start;
    this.#run = store.runOf(job);
    this.#contained = container && new Contained(store, job.start, container);
    this.#timeLeftMs = countdown(store.host.clock, job.startedAt, timeoutMs);
  }

  pollMs(isChild: boolean): number {
    return isChild || this.#contained ? SLOW_POLL_MS : RUN_POLL_MS;
  }

  async view(): Promise<RunView> {
    const seen = (await this.#contained?.inspect(this.#run)) ?? this.#run.inspect();
    return {
      ...seen,
      timeLeftMs: this.#timeLeftMs(),
      isOutputAtLimit: isOutputAtLimit(this.store, this.job),
      wasTerminated: this.#termination !== undefined,
    };
  }

  /** `graceMs` is polled, since a later request can shorten it. */
  async terminate(seen: RunState, graceMs: () => number): Promise<void> {
    const termination = await terminateJob(this.store, this.job, graceMs, this.#contained);
    this.#termination = seen.state === "vanished" ? "forced" : termination;
  }

  /** Records the job's end. `job` is its current state. */
  async finish(job: Job, exit: Exit | undefined): Promise<void> {
    const { store } = this;
    const { jobId, lease } = job.start;
    const seen = await outcomeOf(store, job, exit, this.#termination);
    const outcome = (await this.#contained?.finish(seen)) ?? seen;
    await keepForHooks(store, job, outcome);
    store.folderOf(jobId).removeInputs();
    // Release the lease first, so that whoever sees that the job has ended finds its workspace free.
    await store.claims.giveUp(lease);
    await store.ledger.commit((state, now) => endJob(state, { jobId, watcher: job.watcher, outcome }, now));
  }
}
