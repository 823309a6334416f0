import { EventEmitter } from "node:events";
import type { ChatMessage } from "../adapters/transcripts/messages.js";
import type { LogEntry } from "../audit/logs/entries.js";
import type { AgentInfo, FleetStatus, ScheduleInfo } from "../audit/status/status.js";
import type { UsageQuery, UsageReport } from "../audit/status/usage.js";
import type { WorkerInfo } from "../cluster/roster.js";
import type { AddAgentOptions, AgentConfig } from "../config/added-agents.js";
import type { ResolvedAgent, ResolvedConfig } from "../config/types.js";
import type { CancelJobResult } from "../jobs/cancel.js";
import type { JobMetadata } from "../jobs/metadata.js";
import type { JobPage, ListJobsOptions } from "../jobs/queries.js";
import { contextOf } from "../operations/fleet-context.js";
import { getJob } from "../operations/job.js";
import { listWorkers } from "../operations/workers.js";
import type { ChatSession, ChatSessionOptions, SlashCommand } from "../runtimes/chat-types.js";
import type { DiscoveredSession, SessionUsage } from "../sessions/sessions.js";
import { Announcer } from "./announcer.js";
import { checkNumber } from "./arguments.js";
import * as jobs from "./jobs-api.js";
import { Lifecycle } from "./lifecycle.js";
import * as logs from "./logs-api.js";
import * as status from "./status-api.js";
import type {
  ConfigReloadedPayload,
  FleetManagerEventMap,
  FleetManagerLogger,
  FleetManagerOptions,
  FleetManagerState,
  FleetManagerStopOptions,
  ForkJobOptions,
  ForkJobResult,
  LogStreamOptions,
  TriggerOptions,
  TriggerResult,
} from "./types.js";

const consoleLogger: FleetManagerLogger = {
  debug: () => {},
  info: (message) => console.info(`herdbook: ${message}`),
  warn: (message) => console.warn(`herdbook: ${message}`),
  error: (message) => console.error(`herdbook: ${message}`),
};

/** Runs a fleet of agents from a `herdctl.yaml`. Any number of processes may open the same fleet; one may start it. */
export class FleetManager extends EventEmitter<FleetManagerEventMap> {
  readonly #lifecycle: Lifecycle;

  constructor(options: FleetManagerOptions) {
    super();
    const logger = options?.logger ?? consoleLogger;
    this.#lifecycle = new Lifecycle({ ...options }, new Announcer(this as EventEmitter, logger), logger);
  }

  get state(): FleetManagerState {
    return { ...this.#lifecycle.state, agentCount: this.#lifecycle.fleet?.loaded.agents.size ?? 0 };
  }

  getConfig(): ResolvedConfig | null {
    return this.#lifecycle.fleet?.loaded.config ?? null;
  }

  getAgents(): ResolvedAgent[] {
    return this.getConfig()?.agents ?? [];
  }

  /** Loads the config and prepares the state directory. */
  initialize(): Promise<void> {
    return this.#lifecycle.inTurn(() => this.#lifecycle.initialize());
  }

  /** Becomes the fleet's supervisor: adopts jobs that outlived the last one, and fires schedules. */
  start(): Promise<void> {
    return this.#lifecycle.inTurn(() => this.#lifecycle.start());
  }

  /** Stops firing schedules, and waits for the jobs that this manager started or adopted. */
  stop(options: FleetManagerStopOptions = {}): Promise<void> {
    return this.#lifecycle.stop(options ?? {});
  }

  /** Throws if the new config is invalid, and keeps the old one. Running jobs keep their settings. */
  async reload(): Promise<ConfigReloadedPayload> {
    return (await this.#lifecycle.reconfigure("reload", (reconfigurer) => reconfigurer.reload())).payload;
  }

  /** The agent survives `reload()`, and lasts as long as this manager. */
  async addAgent(
    agent: AgentConfig | (Record<string, unknown> & { name: string }),
    options: AddAgentOptions = {},
  ): Promise<AgentInfo> {
    const added = await this.#lifecycle.reconfigure("addAgent", (reconfigurer) =>
      reconfigurer.add(agent, options ?? {}),
    );
    return status.agentInfo(this.#lifecycle.require("addAgent").fleet, added.agent.config.qualifiedName);
  }

  async removeAgent(name: string): Promise<boolean> {
    const { changes } = await this.#lifecycle.reconfigure("removeAgent", (reconfigurer) => reconfigurer.remove(name));
    return changes.length > 0;
  }

  getFleetStatus(): Promise<FleetStatus> {
    return status.fleetStatus(this.#lifecycle);
  }

  getAgentInfo(): Promise<AgentInfo[]> {
    return status.allAgentInfo(this.#lifecycle.fleet);
  }

  /** Like every method that takes an agent, it takes a qualified name, or a local name that only one agent has. */
  async getAgentInfoByName(name: string): Promise<AgentInfo> {
    return status.agentInfo(this.#lifecycle.require("getAgentInfoByName").fleet, name);
  }

  async getSchedules(): Promise<ScheduleInfo[]> {
    return status.allSchedules(this.#lifecycle.fleet);
  }

  async getSchedule(agentName: string, scheduleName: string): Promise<ScheduleInfo> {
    return status.scheduleInfo(this.#lifecycle.require("getSchedule").fleet, agentName, scheduleName);
  }

  async enableSchedule(agentName: string, scheduleName: string): Promise<ScheduleInfo> {
    return status.setEnabled(this.#lifecycle.require("enableSchedule").fleet, true, agentName, scheduleName);
  }

  /** Applies to every process and across restarts. A running job continues. */
  async disableSchedule(agentName: string, scheduleName: string): Promise<ScheduleInfo> {
    return status.setEnabled(this.#lifecycle.require("disableSchedule").fleet, false, agentName, scheduleName);
  }

  /** Resolves once the job has started or, with `wait`, once it has ended. */
  trigger(agentName: string, scheduleName?: string, options: TriggerOptions = {}): Promise<TriggerResult> {
    return jobs.trigger(this.#lifecycle, agentName, scheduleName ?? undefined, options ?? {});
  }

  /** Runs a job like an earlier one, from a copy of its conversation if it had one. It resolves as `trigger` does. */
  forkJob(jobId: string, modifications: ForkJobOptions = {}): Promise<ForkJobResult> {
    return jobs.fork(this.#lifecycle, jobId, modifications ?? {});
  }

  /** Sends SIGTERM to the job's process tree, then SIGKILL after `timeout` ms. Works on any process's job. */
  cancelJob(jobId: string, options: { timeout?: number } = {}): Promise<CancelJobResult> {
    return jobs.cancel(this.#lifecycle, jobId, options?.timeout);
  }

  async getJob(jobId: string): Promise<JobMetadata> {
    return (await getJob.call(contextOf(this.#lifecycle.require("getJob").fleet), { jobId })).job;
  }

  async listJobs(options: ListJobsOptions = {}): Promise<JobPage> {
    return jobs.list(this.#lifecycle.require("listJobs").fleet, options ?? {});
  }

  /** Cost, tokens, duration and success rate, by agent and day. */
  async getUsage(query: UsageQuery = {}): Promise<UsageReport> {
    return jobs.usage(this.#lifecycle.require("getUsage").fleet, query ?? {});
  }

  /** The machines that have joined the fleet's cluster. */
  async getWorkers(): Promise<WorkerInfo[]> {
    return (await listWorkers.call(contextOf(this.#lifecycle.require("getWorkers").fleet), {})).workers;
  }

  /** The agent's last message, or a command's stdout. Waits for a job that is still running. */
  async getJobFinalOutput(jobId: string): Promise<string> {
    return jobs.finalOutput(this.#lifecycle.require("getJobFinalOutput").fleet, jobId);
  }

  /** Past entries and then live ones, until the loop is left, the manager stops, or the one job asked for ends. */
  streamLogs(options: LogStreamOptions = {}): AsyncIterable<LogEntry> {
    return logs.streamLogs(this.#lifecycle, options ?? {});
  }

  streamAgentLogs(agentName: string): AsyncIterable<LogEntry> {
    return logs.streamAgentLogs(this.#lifecycle, agentName);
  }

  /** All of the job's output, until it ends. */
  streamJobOutput(jobId: string): AsyncIterable<LogEntry> {
    return logs.streamJobOutput(this.#lifecycle, jobId);
  }

  /** The Claude Code sessions of the agent's working directory, newest first. */
  async getAgentSessions(name: string, options: { limit?: number } = {}): Promise<DiscoveredSession[]> {
    const limit = options?.limit;
    const { sessions, agent } = this.#partsFor("getAgentSessions", name);
    return sessions.list(agent, { limit: limit === undefined ? undefined : checkNumber("limit", limit) });
  }

  /** What the user and the agent said, without tool calls. Empty if there is no such session. */
  async getAgentSessionMessages(name: string, sessionId: string): Promise<ChatMessage[]> {
    const { sessions, agent } = this.#partsFor("getAgentSessionMessages", name);
    return sessions.messages(agent, sessionId);
  }

  async getAgentSessionUsage(name: string, sessionId: string): Promise<SessionUsage> {
    const { sessions, agent } = this.#partsFor("getAgentSessionUsage", name);
    return sessions.usage(agent, sessionId);
  }

  async deleteSession(name: string, sessionId: string): Promise<boolean> {
    const { sessions, agent } = this.#partsFor("deleteSession", name);
    return sessions.delete(agent, sessionId);
  }

  async setSessionName(name: string, sessionId: string, customName: string | null): Promise<void> {
    const { sessions, agent } = this.#partsFor("setSessionName", name);
    return sessions.rename(agent, sessionId, customName);
  }

  invalidateSessions(name: string): void {
    const { sessions, agent } = this.#partsFor("invalidateSessions", name);
    sessions.invalidate(agent);
  }

  /** A live conversation through the Agent SDK. `stop()` closes any that are still open. */
  async openChatSession(agentName: string, options: ChatSessionOptions = {}): Promise<ChatSession> {
    const { chats, fleet, agent } = this.#partsFor("openChatSession", agentName);
    return chats.open(fleet, agent, options ?? {});
  }

  /** Starts `claude` and ends it again, without asking the model anything. */
  async listAgentCommands(agentName: string, options: ChatSessionOptions = {}): Promise<SlashCommand[]> {
    const { chats, fleet, agent } = this.#partsFor("listAgentCommands", agentName);
    const session = await chats.open(fleet, agent, { ...options, prompt: undefined, resume: undefined });
    try {
      return await session.listCommands();
    } finally {
      await session.close();
    }
  }

  #partsFor(operation: string, agentName: string) {
    const parts = this.#lifecycle.require(operation);
    return { ...parts, agent: parts.fleet.agent(agentName).config };
  }
}
