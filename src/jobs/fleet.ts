import type { FleetOutline } from "../commands/configure.js";
import type { OutsideSkip } from "../commands/schedules.js";
import { type Occurrence, skipOccurrence, switchSchedule } from "../commands/schedules.js";
import { requireAgent } from "../config/agent-names.js";
import { emptyFilesOf } from "../config/empty-files.js";
import type { Environment } from "../config/home.js";
import { outlineOf } from "../config/outline-cache.js";
import { requireSchedule } from "../config/schedule-names.js";
import type { LoadedAgent, LoadedFleet } from "../config/types.js";
import type { WorkSource } from "../config/work-source.js";
import { sourceOf } from "../config/work-source.js";
import { DiskFullError } from "../errors/disk.js";
import { JobStartError } from "../errors/fleet.js";
import { type Blocker, WorkspaceOccupiedError } from "../errors/occupancy.js";
import { BudgetReachedError, WorkSourceError } from "../errors/work.js";
import type { SkipReason } from "../events/fleet.js";
import type { ScheduleOutline } from "../events/outline.js";
import type { Job } from "../projections/job.js";
import type { FleetStore } from "../state/fleet-store.js";
import { isOtherConfig, recordOutline } from "../state/outline.js";
import { Intake } from "../triggers/work/intake.js";
import { type JobModifications, planFork } from "./fork.js";
import { launch } from "./launch.js";
import type { JobPlan } from "./plan.js";
import { type JobRequest, planJob } from "./plan.js";
import type { Watcher } from "./watcher.js";

export type TriggerRequest = Omit<JobRequest, "agent" | "trigger"> & { bypassLimit?: boolean };

export interface Started {
  job: Job;
  plan: JobPlan;
}

/** A loaded config on its state directory: the part of a fleet that starts work. */
export class Fleet {
  outline: FleetOutline;
  #recorded: FleetOutline | undefined;
  readonly #starts = new Set<Promise<unknown>>();
  readonly #intake = new Intake(this);

  /** `processEnv` is read anew for each job. */
  constructor(
    readonly store: FleetStore,
    readonly watcher: Watcher,
    public loaded: LoadedFleet,
    readonly processEnv: Environment,
  ) {
    this.outline = outlineOf(loaded);
  }

  get env(): Environment {
    return { ...this.loaded.dotenv, ...this.processEnv };
  }

  replaceConfig(loaded: LoadedFleet): void {
    this.loaded = loaded;
    this.outline = outlineOf(loaded);
  }

  agent(name: string): LoadedAgent {
    return requireAgent(this.loaded.agents, name)[1];
  }

  schedule(agentName: string, name: string): { agent: string; outline: ScheduleOutline } {
    const [agent, { outline }] = requireAgent(this.loaded.agents, agentName);
    return { agent, outline: requireSchedule(agent, outline, name) };
  }

  /** Whether a delivery or a retry is neither to start nor be dropped: it is another config's, or a file is empty. */
  leavesAlone({ agent, configPath }: { agent: string; configPath?: string }): boolean {
    if (isOtherConfig(this.store, configPath, this.outline.configPath)) return true;
    return !this.loaded.agents.has(agent) && emptyFilesOf(this.loaded).length > 0;
  }

  /** Puts the outline in the ledger, which the scheduler and every reader work from. */
  async record({ asSupervisor }: { asSupervisor: boolean }): Promise<void> {
    const { outline } = this;
    if (!asSupervisor && this.#recorded === outline) return;
    // An outline that has been replaced meanwhile must not be written over its successor.
    await recordOutline(this.store, () => this.outline, asSupervisor);
    this.#recorded = outline;
  }

  /** Its work source is asked, unless the caller says what the job is to do. */
  trigger(agentName: string, request: TriggerRequest): Promise<Started> {
    const agent = this.agent(agentName);
    const { bypassLimit, schedule, prompt, workItems } = request;
    const isSpecified = workItems !== undefined || (prompt !== undefined && schedule === undefined);
    const makePlan = () => ({
      ...planJob(this.store, { ...request, agent, trigger: "manual" }, this.env),
      bypassLimit,
    });
    return this.start(makePlan, isSpecified ? undefined : sourceOf(agent.config, schedule));
  }

  fork(jobId: string, changes: JobModifications, bypassLimit?: boolean): Promise<Started> {
    return this.start(() => ({ ...planFork(this.store, this.loaded, jobId, changes, this.env), bypassLimit }));
  }

  /** Starts a job by hand. One that cannot start is recorded as failed, and thrown. */
  start(makePlan: () => JobPlan, source?: WorkSource): Promise<Started> {
    return this.underWay(this.#start(makePlan, source));
  }

  /** Makes a stop wait for this work. */
  underWay<Result>(work: Promise<Result>): Promise<Result> {
    const tracked = work.finally(() => this.#starts.delete(tracked));
    this.#starts.add(tracked);
    return tracked;
  }

  /** Resolves when every job that has been asked for is either being watched or refused. */
  async startsUnderWay(): Promise<void> {
    await Promise.allSettled([...this.#starts, this.#intake.halt()]);
  }

  async #start(makePlan: () => JobPlan, source: WorkSource | undefined): Promise<Started> {
    // First, so that a job that ended unwatched neither holds its slot nor hides its session.
    await this.watcher.adoptOrphans();
    const plan = makePlan();
    await this.record({ asSupervisor: false });
    try {
      const started = source
        ? await this.#intake.startNow(source, plan)
        : { job: (await launch(this, plan)) as Job, plan };
      const { start, end } = started.job;
      if (end) throw new JobStartError(start.jobId, start.agent, `${end.error}.`);
      return started;
    } catch (error) {
      if (error instanceof BudgetReachedError || error instanceof WorkSourceError) {
        const { agentName: agent, code, detail } = error;
        await this.store.ledger.commit(() => [
          { type: "trigger.refused", agent, reason: code.toLowerCase() as SkipReason, detail },
        ]);
      }
      throw error;
    }
  }

  /** Starts the job of an occurrence that is due. */
  async fire(agentName: string, schedule: string, occurrence: () => Occurrence): Promise<void> {
    const agent = this.loaded.agents.get(agentName);
    // A reload has taken it away, and is about to record that.
    if (!agent || !Object.hasOwn(agent.config.schedules, schedule)) return;
    const plan = { ...planJob(this.store, { agent, trigger: "schedule", schedule }, this.env), occurrence };
    const source = sourceOf(agent.config, schedule);
    try {
      await (source ? this.#intake.poll(source, plan) : launch(this, plan));
    } catch (error) {
      if (error instanceof WorkspaceOccupiedError) return this.skipForLease(plan, error);
      if (!(error instanceof DiskFullError)) throw error;
      await this.skip({ agent: agentName, schedule, reason: "disk_full", detail: error.detail });
    }
  }

  skipForLease({ agent, facts: { schedule = "", cwd: path } }: JobPlan, { leaseId, owner }: Blocker): Promise<void> {
    const blocker = { leaseId, owner, path };
    return this.skip({ agent: agent.config.qualifiedName, schedule, reason: "workspace_occupied", blocker });
  }

  skip(skip: OutsideSkip): Promise<void> {
    return this.store.commitIfAny((state, now) => skipOccurrence(state, skip, now));
  }

  async switchSchedule(agentName: string, name: string, on: boolean): Promise<void> {
    const { agent, outline } = this.schedule(agentName, name);
    await this.record({ asSupervisor: false });
    await this.store.ledger.commit((state) => switchSchedule(state, agent, outline, on));
  }
}
