import type { BudgetStanding } from "../../commands/budget.js";
import { standingOf } from "../../commands/budget.js";
import type { FleetOutline } from "../../commands/configure.js";
import { nextOccurrence } from "../../commands/occurrences.js";
import { isoTime } from "../../events/commit.js";
import type { JobEnded } from "../../events/job.js";
import type { AgentOutline, ScheduleOutline } from "../../events/outline.js";
import type { Runtime } from "../../events/runtime.js";
import type { AgentState, FleetState, Supervisor } from "../../projections/fleet-state.js";
import { firingOf, isQueued } from "../../projections/job.js";
import { jobOfSchedule } from "../../projections/running-jobs.js";
import { backedOffUntil, isEnabled, newSchedule, reconfigure } from "../../projections/schedule.js";
import type { Concern } from "./concerns.js";
import { concernsOf } from "./concerns.js";

export interface ScheduleInfo {
  name: string;
  agentName: string;
  type: string;
  interval?: string;
  /** The cron pattern. `cron` is the same. */
  expression?: string;
  cron?: string;
  timezone?: string;
  status: "idle" | "running" | "disabled";
  /** Present while its job waits for a worker. */
  isQueued?: true;
  lastRunAt: string | null;
  /** In the past while the schedule is overdue. */
  nextRunAt: string | null;
  lastError: string | null;
  /** Present while the schedule is backing off after repeated failures. */
  backoff?: { failures: number; until: string };
}

export interface AgentChatStatus {
  configured: boolean;
  connectionStatus?: "disconnected" | "connecting" | "connected" | "reconnecting" | "disconnecting" | "error";
  botUsername?: string;
  lastError?: string;
}

export interface AgentInfo {
  name: string;
  qualifiedName: string;
  fleetPath: string[];
  description?: string;
  /** `error` if its last job failed. */
  status: "idle" | "running" | "error";
  currentJobId: string | null;
  lastJobId: string | null;
  lastJobStatus: JobEnded["status"] | null;
  lastJobEndedAt: string | null;
  maxConcurrent: number;
  runningCount: number;
  /** Its jobs that wait for a worker. They count toward `maxConcurrent`, but are not running. */
  queuedCount: number;
  errorMessage: string | null;
  scheduleCount: number;
  schedules: ScheduleInfo[];
  runtime: Runtime;
  model?: string;
  working_directory?: string;
  /** Present if it has a daily budget of its own. */
  budget?: BudgetStanding;
  /** By platform, for those that the agent is configured for. */
  chat?: Record<string, AgentChatStatus>;
}

export interface FleetCounts {
  totalAgents: number;
  idleAgents: number;
  runningAgents: number;
  errorAgents: number;
  totalSchedules: number;
  runningSchedules: number;
  runningJobs: number;
  /** Jobs waiting for a worker. Absent when there are none, so that a fleet on one machine has herdctl's counts. */
  queuedJobs?: number;
}

export type FleetManagerStatus =
  "uninitialized" | "initialized" | "starting" | "running" | "stopping" | "stopped" | "error";

export interface FleetStatus {
  state: FleetManagerStatus;
  uptimeSeconds: number | null;
  initializedAt: string | null;
  startedAt: string | null;
  stoppedAt: string | null;
  counts: FleetCounts;
  /** The fleet's one scheduler, in whichever process it runs. Checks are counted only by that process. */
  scheduler: {
    status: "stopped" | "running" | "stopping";
    pid: number | null;
    checkCount: number;
    triggerCount: number;
    lastCheckAt: string | null;
    checkIntervalMs: number;
  };
  lastError: string | null;
  /** Present if the fleet has a daily budget. */
  budget?: BudgetStanding;
  concerns: Concern[];
}

export const DEFAULT_CHECK_INTERVAL_MS = 1000;

/** The fleet as any process sees it. `supervisor` is the recorded one, if it is not dead. */
export function fleetStatusOf(
  state: FleetState,
  outline: Pick<FleetOutline, "agents" | "budget">,
  supervisor: Supervisor | undefined,
  now: number,
): FleetStatus {
  const status = !supervisor ? "stopped" : supervisor.stopTimeoutMs === undefined ? "running" : "stopping";
  const dead = supervisor ? undefined : state.supervisor;
  return {
    state: status,
    uptimeSeconds: supervisor ? Math.max(0, Math.floor((now - Date.parse(supervisor.since)) / 1000)) : null,
    initializedAt: null,
    startedAt: supervisor?.since ?? null,
    stoppedAt: state.stoppedAt ?? null,
    counts: countsOf(state, outline.agents),
    scheduler: {
      status,
      pid: supervisor?.process.pid ?? null,
      checkCount: 0,
      triggerCount: supervisor?.firedCount ?? 0,
      lastCheckAt: null,
      checkIntervalMs: supervisor?.checkIntervalMs ?? DEFAULT_CHECK_INTERVAL_MS,
    },
    lastError: dead
      ? `The supervisor, pid ${dead.process.pid}, died. No schedule fires until the fleet is started`
      : null,
    ...(outline.budget && { budget: standingOf(state, undefined, outline.budget, now) }),
    concerns: concernsOf(state, outline, now),
  };
}

export function agentInfoOf(state: FleetState, qualifiedName: string, outline: AgentOutline, now: number): AgentInfo {
  const agent = state.agents.get(qualifiedName);
  const fleetPath = qualifiedName.split(".");
  const name = fleetPath.pop() ?? qualifiedName;
  const running = runningJobsOf(state, agent);
  const status = agentStatusOf(agent, running);
  return {
    name,
    qualifiedName,
    fleetPath,
    description: outline.description,
    status,
    currentJobId: running.at(-1) ?? null,
    lastJobId: agent?.lastEnd?.jobId ?? null,
    lastJobStatus: agent?.lastEnd?.status ?? null,
    lastJobEndedAt: agent?.lastEnd?.endedAt ?? null,
    maxConcurrent: outline.maxConcurrent,
    runningCount: running.length,
    queuedCount: (agent?.running.length ?? 0) - running.length,
    errorMessage: (status === "error" && agent?.lastEnd?.error) || null,
    scheduleCount: outline.schedules.length,
    schedules: outline.schedules.map((schedule) => scheduleInfoOf(state, qualifiedName, schedule, now)),
    runtime: outline.runtime,
    model: outline.model,
    working_directory: outline.workingDirectory,
    budget: outline.budget ? standingOf(state, qualifiedName, outline.budget, now) : undefined,
    chat: outline.chat?.length ? Object.fromEntries(outline.chat.map((name) => [name, chatStatusOf(name)])) : undefined,
  };
}

export function scheduleInfoOf(
  state: FleetState,
  agentName: string,
  outline: ScheduleOutline,
  now: number,
): ScheduleInfo {
  const { name, type } = outline;
  // The config may be newer than the recorded outline, so this is the state that recording it would give.
  const scheduleState = { ...(state.agents.get(agentName)?.schedules.get(name) ?? newSchedule()) };
  reconfigure(scheduleState, outline, state.barrier);
  const enabled = isEnabled(scheduleState, outline);
  const isTimed = outline.type === "interval" || outline.type === "cron";
  const next = enabled && isTimed ? nextOccurrence(outline, scheduleState, now) : undefined;
  const until = enabled ? backedOffUntil(scheduleState, now) : undefined;
  const jobId = jobOfSchedule(state, agentName, name);
  const isWaiting = jobId !== undefined && isQueuedIn(state, jobId);
  return {
    name,
    agentName,
    type,
    ...(outline.type === "interval" && { interval: outline.interval }),
    ...(outline.type === "cron" && { expression: outline.cron, cron: outline.cron, timezone: outline.timezone }),
    status: !enabled ? "disabled" : jobId && !isWaiting ? "running" : "idle",
    ...(isWaiting && { isQueued: true }),
    lastRunAt: scheduleState.lastRunAt ?? null,
    nextRunAt: next === undefined ? null : isoTime(Math.max(next, until ?? next)),
    lastError: scheduleState.lastError ?? null,
    ...(until !== undefined && { backoff: { failures: scheduleState.failures ?? 0, until: isoTime(until) } }),
  };
}

/** The upcoming runs, assuming that each starts when due. An overdue run counts as starting now. */
export function nextRunsOf(
  { nextRunAt }: ScheduleInfo,
  outline: ScheduleOutline,
  count: number,
  now: number,
): string[] {
  const runs = nextRunAt ? [nextRunAt] : [];
  for (let last = runs[0]; last && runs.length < count && (outline.type === "cron" || outline.type === "interval");) {
    const next = nextOccurrence(outline, { cursor: Math.max(now, Date.parse(last)), fired: [] }, now);
    last = next === undefined ? undefined : isoTime(next);
    if (last) runs.push(last);
  }
  return runs;
}

function chatStatusOf(platform: string): AgentChatStatus {
  return { configured: true, connectionStatus: "disconnected", lastError: `herdbook has no ${platform} connector` };
}

/** The agent's last job to end, if that failed. Starting another does not clear it. */
export function lastFailureOf(state: FleetState, agent: string) {
  const end = state.agents.get(agent)?.lastEnd;
  return end?.status === "failed" ? end : undefined;
}

function isQueuedIn(state: FleetState, jobId: string): boolean {
  const job = state.jobs.get(jobId);
  return job !== undefined && isQueued(job);
}

/** The ids of the agent's running jobs, oldest first. `agent.running` also includes queued jobs. */
function runningJobsOf(state: FleetState, agent: AgentState | undefined): string[] {
  return agent?.running.filter((jobId) => !isQueuedIn(state, jobId)) ?? [];
}

function agentStatusOf(agent: AgentState | undefined, running: string[]): AgentInfo["status"] {
  if (running.length > 0) return "running";
  return agent?.lastEnd?.status === "failed" ? "error" : "idle";
}

function countsOf(state: FleetState, agents: ReadonlyMap<string, AgentOutline>): FleetCounts {
  const byStatus = { idle: 0, running: 0, error: 0 };
  let totalSchedules = 0;
  for (const [name, { schedules }] of agents) {
    const agent = state.agents.get(name);
    byStatus[agentStatusOf(agent, runningJobsOf(state, agent))]++;
    totalSchedules += schedules.length;
  }
  const running = [...state.jobs.values()].filter((job) => !isQueued(job));
  return {
    totalAgents: agents.size,
    idleAgents: byStatus.idle,
    runningAgents: byStatus.running,
    errorAgents: byStatus.error,
    totalSchedules,
    runningSchedules: running.filter(({ start }) => firingOf(start) !== undefined).length,
    runningJobs: running.length,
    ...(state.jobs.size > running.length && { queuedJobs: state.jobs.size - running.length }),
  };
}
