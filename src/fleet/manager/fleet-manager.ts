import { EventEmitter } from "node:events";
import type { LoadedAgent, ResolvedAgent, ResolvedConfig } from "../../config/types.js";
import { FleetManagerError } from "../../errors/base.js";
import { isoTime } from "../../events/commit.js";
import type { FleetState } from "../../projections/fleet.js";
import type { Job } from "../../projections/job.js";
import { matchAgent } from "../agent-names.js";
import type { Fleet } from "../fleet.js";
import { type CancelJobResult, cancelJob } from "../jobs/cancel.js";
import { explainFailure, finalOutputOf, type JobMetadata, metadataOf } from "../jobs/metadata.js";
import { observe } from "../jobs/orphans.js";
import { JOB_STATUSES, type JobPage, type ListJobsOptions, observeJob, pageOfJobs } from "../jobs/queries.js";
import { DEFAULT_GRACE_MS } from "../jobs/watch.js";
import { entryOfOutput, LOG_LEVELS, type LogEntry } from "../logs/entries.js";
import { JobOutputStream, LogStream } from "../logs/stream.js";
import { livingSupervisor } from "../outline.js";
import {
  type AgentInfo,
  agentInfoOf,
  type FleetStatus,
  fleetStatusOf,
  type ScheduleInfo,
  scheduleInfoOf,
} from "../status.js";
import { Announcer } from "./announcer.js";
import { checkChoice, checkNumber } from "./arguments.js";
import { Lifecycle } from "./lifecycle.js";
import { iterateLog } from "./streams.js";
import type {
  AwaitedOutcome,
  FleetManagerEventMap,
  FleetManagerLogger,
  FleetManagerOptions,
  FleetManagerState,
  FleetManagerStopOptions,
  LogStreamOptions,
  TriggerOptions,
  TriggerResult,
} from "./types.js";

const LARGEST_FINAL_OUTPUT_BYTES = 256 * 1024 * 1024;

const consoleLogger: FleetManagerLogger = {
  debug: () => {},
  info: (message) => console.info(`herdbook: ${message}`),
  warn: (message) => console.warn(`herdbook: ${message}`),
  error: (message) => console.error(`herdbook: ${message}`),
};

/** Runs a fleet of agents from a `herdctl.yaml`. Any number of processes may open the same fleet; one may start it. */
export class FleetManager extends EventEmitter<FleetManagerEventMap> {
  readonly #announcer: Announcer;
  readonly #life: Lifecycle;

  constructor(options: FleetManagerOptions) {
    super();
    const logger = options?.logger ?? consoleLogger;
    this.#announcer = new Announcer(this as EventEmitter, logger);
    this.#life = new Lifecycle({ ...options }, this.#announcer, logger);
  }

  get state(): FleetManagerState {
    return { ...this.#life.state, agentCount: this.#life.fleet?.loaded.agents.size ?? 0 };
  }

  getConfig(): ResolvedConfig | null {
    return this.#life.fleet?.loaded.config ?? null;
  }

  getAgents(): ResolvedAgent[] {
    return this.getConfig()?.agents ?? [];
  }

  /** Loads the config and prepares the state directory. */
  initialize(): Promise<void> {
    return this.#life.inTurn(() => this.#life.initialize());
  }

  /** Becomes the fleet's supervisor: adopts jobs that outlived the last one, and fires schedules. */
  start(): Promise<void> {
    return this.#life.inTurn(() => this.#life.start());
  }

  /** Fires nothing more, and sees to the jobs that this manager started or adopted. */
  stop(options: FleetManagerStopOptions = {}): Promise<void> {
    return this.#life.stop(options);
  }

  async getFleetStatus(): Promise<FleetStatus> {
    const { fleet, state: own, scheduler, checkIntervalMs } = this.#life;
    const state = fleet ? (await observe(fleet.store)).state : { agents: new Map(), jobs: new Map() };
    const supervisor = fleet && livingSupervisor(fleet.store, state);
    const shared = fleetStatusOf(state, fleet?.outline.agents ?? new Map(), supervisor, Date.now());
    const lastCheckAt = scheduler?.lastCheck ? isoTime(scheduler.lastCheck.now) : null;
    return {
      ...shared,
      state: own.status,
      initializedAt: own.initializedAt,
      startedAt: own.startedAt ?? shared.startedAt,
      stoppedAt: own.stoppedAt,
      lastError: own.lastError ?? shared.lastError,
      scheduler: {
        ...shared.scheduler,
        checkCount: scheduler?.checkCount ?? 0,
        lastCheckAt,
        checkIntervalMs: supervisor?.checkIntervalMs ?? checkIntervalMs,
      },
    };
  }

  async getAgentInfo(): Promise<AgentInfo[]> {
    const { fleet } = this.#life;
    if (!fleet) return [];
    const { state } = await observe(fleet.store);
    return Array.from(fleet.loaded.agents.values(), (agent) => infoOf(state, agent));
  }

  /** Takes a qualified name, or a local name that only one agent has. */
  async getAgentInfoByName(name: string): Promise<AgentInfo> {
    const fleet = this.#life.require("getAgentInfoByName");
    const agent = fleet.agent(name);
    return infoOf((await observe(fleet.store)).state, agent);
  }

  async getSchedules(): Promise<ScheduleInfo[]> {
    return (await this.getAgentInfo()).flatMap(({ schedules }) => schedules);
  }

  async getSchedule(agentName: string, scheduleName: string): Promise<ScheduleInfo> {
    const fleet = this.#life.require("getSchedule");
    const { agent, outline } = fleet.schedule(agentName, scheduleName);
    return scheduleInfoOf((await observe(fleet.store)).state, agent, outline, Date.now());
  }

  async enableSchedule(agentName: string, scheduleName: string): Promise<ScheduleInfo> {
    await this.#life.require("enableSchedule").switchSchedule(agentName, scheduleName, true);
    return this.getSchedule(agentName, scheduleName);
  }

  /** Holds for every process and across restarts. A job that is running goes on. */
  async disableSchedule(agentName: string, scheduleName: string): Promise<ScheduleInfo> {
    await this.#life.require("disableSchedule").switchSchedule(agentName, scheduleName, false);
    return this.getSchedule(agentName, scheduleName);
  }

  /** Resolves once the job has started or, with `wait`, once it has ended. */
  async trigger(agentName: string, scheduleName?: string, options: TriggerOptions = {}): Promise<TriggerResult> {
    const fleet = this.#acting("trigger");
    const { prompt, workingDirectory, resume, bypassConcurrencyLimit: bypassLimit } = options;
    const schedule = scheduleName ?? undefined;
    const { job, plan } = await fleet.trigger(agentName, { schedule, prompt, workingDirectory, resume, bypassLimit });
    const { jobId, agent } = job.start;
    const result = {
      jobId,
      agentName: agent,
      scheduleName: schedule ?? null,
      startedAt: job.startedAt,
      prompt: plan.prompt,
    };
    return { ...result, ...(await this.#afterStart(fleet, job, options.wait)) };
  }

  /** SIGTERM to the job's whole process tree, then SIGKILL after `timeout` milliseconds. Any process's job. */
  async cancelJob(jobId: string, options: { timeout?: number } = {}): Promise<CancelJobResult> {
    const { store, watcher } = this.#acting("cancelJob");
    const graceMs = checkNumber("timeout", options.timeout ?? DEFAULT_GRACE_MS);
    const result = await cancelJob(store, watcher, { jobId, graceMs });
    await this.#announcer.reached(store.ledger.head.seq);
    return result;
  }

  async getJob(jobId: string): Promise<JobMetadata> {
    const { store } = this.#life.require("getJob");
    return metadataOf(store, await observeJob(store, jobId));
  }

  async listJobs(options: ListJobsOptions = {}): Promise<JobPage> {
    const fleet = this.#life.require("listJobs");
    const status = options.status && checkChoice("status", options.status, JOB_STATUSES);
    const limit = options.limit === undefined ? undefined : checkNumber("limit", options.limit, 1);
    const page = await pageOfJobs(fleet.store, {
      ...options,
      status,
      limit,
      agent: pastAgentName(fleet, options.agent),
    });
    return { ...page, jobs: page.jobs.map((job) => metadataOf(fleet.store, job)) };
  }

  /** The agent's last message, or a command's stdout. Waits for a job that is still running. */
  async getJobFinalOutput(jobId: string): Promise<string> {
    const { store, watcher } = this.#life.require("getJobFinalOutput");
    const { text, isWhole } = await finalOutputOf(store, await watcher.waitForEnd(jobId), LARGEST_FINAL_OUTPUT_BYTES);
    if (isWhole) return text;
    throw new FleetManagerError(`The output of ${jobId} is over 256 MB. Read it with streamJobOutput().`);
  }

  /** Past entries and then live ones, until the loop is left, the manager stops, or the one job asked for ends. */
  streamLogs(options: LogStreamOptions = {}): AsyncIterable<LogEntry> {
    return this.#streamLogs("streamLogs", options, (fleet) => pastAgentName(fleet, options.agentName));
  }

  streamAgentLogs(agentName: string): AsyncIterable<LogEntry> {
    return this.#streamLogs("streamAgentLogs", {}, (fleet) => fleet.agent(agentName).config.qualifiedName);
  }

  /** All of the job's output, until it ends. */
  streamJobOutput(jobId: string): AsyncIterable<LogEntry> {
    const open = () => {
      const stream = new JobOutputStream(this.#life.require("streamJobOutput").store, jobId);
      async function* batches() {
        for await (const outputs of stream.follow()) yield outputs.map((output) => entryOfOutput(stream.job, output));
      }
      return { feed: stream.feed, batches: batches() };
    };
    return iterateLog(open, this.#life.onStop);
  }

  #streamLogs(operation: string, options: LogStreamOptions, agentOf: (fleet: Fleet) => string | undefined) {
    const open = () => {
      const fleet = this.#life.require(operation);
      const level = checkChoice("level", options.level ?? "info", LOG_LEVELS);
      const history = options.includeHistory === false ? 0 : checkNumber("historyLimit", options.historyLimit ?? 1000);
      const stream = new LogStream(fleet.store, { level, history, agent: agentOf(fleet), jobId: options.jobId });
      return { feed: stream.feed, batches: stream.follow() };
    };
    return iterateLog(open, this.#life.onStop);
  }

  /** For a method that causes events, which must be emitted even after `stop()`. */
  #acting(operation: string): Fleet {
    const fleet = this.#life.require(operation);
    this.#announcer.attach(fleet);
    return fleet;
  }

  async #afterStart({ store, watcher }: Fleet, started: Job, wait = false): Promise<AwaitedOutcome> {
    await this.#announcer.reached(started.seq);
    if (!wait) return {};
    const job = await watcher.waitForEnd(started.start.jobId);
    await this.#announcer.reached(store.ledger.head.seq);
    const success = job.end?.status === "completed";
    const error = success ? undefined : new FleetManagerError(explainFailure(store, job));
    return { success, sessionId: job.end?.sessionId, error };
  }
}

function infoOf(state: FleetState, { config, outline }: LoadedAgent): AgentInfo {
  // The outline has these as written, with variables unfilled.
  const filled = { description: config.description, model: outline.model && config.model };
  return Object.assign(agentInfoOf(state, config.qualifiedName, outline, Date.now()), filled);
}

/** An agent that has left the config still has a past, so an unknown name is a filter and not an error. */
function pastAgentName(fleet: Fleet, name: string | undefined): string | undefined {
  return name === undefined ? undefined : (matchAgent(fleet.loaded.agents, name) ?? name);
}
