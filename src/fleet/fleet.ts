import type { FleetOutline } from "../commands/configure.js";
import { type Occurrence, skipForWorkspace, switchSchedule } from "../commands/schedules.js";
import type { Environment } from "../config/environment.js";
import { outlineOf } from "../config/outline-cache.js";
import type { LoadedAgent, LoadedFleet } from "../config/types.js";
import { JobStartError } from "../errors/fleet.js";
import { WorkspaceOccupiedError } from "../errors/occupancy.js";
import type { ScheduleOutline } from "../events/outline.js";
import type { FleetState } from "../projections/fleet.js";
import type { Job } from "../projections/job.js";
import { requireAgent } from "./agent-names.js";
import { type JobModifications, planFork } from "./jobs/fork.js";
import { type JobPlan, launch } from "./jobs/launch.js";
import { partyOf } from "./jobs/leases.js";
import { type JobRequest, planJob, requireSchedule } from "./jobs/plan.js";
import type { Watcher } from "./jobs/watcher.js";
import { recordOutline } from "./outline.js";
import type { FleetStore } from "./store.js";

export type TriggerRequest = Omit<JobRequest, "agent" | "trigger"> & { bypassLimit?: boolean };

export interface Started {
  job: Job;
  plan: JobPlan;
}

/** A loaded config on its state directory: the part of a fleet that starts work. */
export class Fleet {
  outline: FleetOutline;
  #recorded: FleetOutline | undefined;
  readonly #starts = new Set<Promise<Started>>();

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
    const agent = this.agent(agentName);
    requireSchedule(agent, name);
    const outline = agent.outline.schedules.find((schedule) => schedule.name === name) as ScheduleOutline;
    return { agent: agent.config.qualifiedName, outline };
  }

  async record({ asSupervisor }: { asSupervisor: boolean }): Promise<void> {
    const { outline } = this;
    if (!asSupervisor && this.#recorded === outline) return;
    // An outline that has been replaced meanwhile must not be written over its successor.
    await recordOutline(this.store, () => this.outline, asSupervisor);
    this.#recorded = outline;
  }

  trigger(agentName: string, request: TriggerRequest): Promise<Started> {
    const agent = this.agent(agentName);
    const { bypassLimit } = request;
    return this.start(() => ({
      ...planJob(this.store, { ...request, agent, trigger: "manual" }, this.env),
      bypassLimit,
    }));
  }

  fork(jobId: string, changes: JobModifications, bypassLimit?: boolean): Promise<Started> {
    return this.start(() => ({ ...planFork(this.store, this.loaded, jobId, changes, this.env), bypassLimit }));
  }

  /** Starts a job by hand. One that cannot start is recorded as failed, and thrown. */
  start(makePlan: () => JobPlan): Promise<Started> {
    const started = this.#start(makePlan).finally(() => this.#starts.delete(started));
    this.#starts.add(started);
    return started;
  }

  /** Resolves when every job that has been asked for is either being watched or refused. */
  async startsUnderWay(): Promise<void> {
    await Promise.allSettled(this.#starts);
  }

  async #start(makePlan: () => JobPlan): Promise<Started> {
    // First, so that a job that ended unwatched neither holds its slot nor hides its session.
    await this.watcher.adoptOrphans();
    const plan = makePlan();
    await this.record({ asSupervisor: false });
    const job = (await this.#launch(plan)) as Job;
    if (job.end) throw new JobStartError(job.start.jobId, job.start.agent, `${job.end.error}.`);
    return { job, plan };
  }

  async fire(agentName: string, schedule: string, occurrence: () => Occurrence): Promise<void> {
    const agent = this.loaded.agents.get(agentName);
    // A reload has taken it away, and is about to record that.
    if (!agent || !Object.hasOwn(agent.config.schedules, schedule)) return;
    const plan = planJob(this.store, { agent, trigger: "schedule", schedule }, this.env);
    try {
      await this.#launch({ ...plan, occurrence });
    } catch (error) {
      if (!(error instanceof WorkspaceOccupiedError)) throw error;
      const { ledger } = this.store;
      const blocker = { leaseId: error.leaseId, owner: error.owner };
      const skip = (state: FleetState, now: number) =>
        skipForWorkspace(state, { agent: agentName, schedule, blocker }, now);
      if (skip(ledger.read(), this.store.host.clock.now()).length > 0) await ledger.commit(skip);
    }
  }

  #launch(plan: JobPlan): Promise<Job | undefined> {
    const mode = plan.agent.config.workspace_claim ?? (plan.namesDirectory ? "unless_home" : "off");
    return launch(this.store, this.watcher, plan, {
      party: partyOf(this.store, this.loaded),
      agentName: plan.agent.config.qualifiedName,
      mode,
      env: this.processEnv,
    });
  }

  async switchSchedule(agentName: string, name: string, on: boolean): Promise<void> {
    const { agent, outline } = this.schedule(agentName, name);
    await this.record({ asSupervisor: false });
    await this.store.ledger.commit((state) => switchSchedule(state, agent, outline, on));
  }
}
