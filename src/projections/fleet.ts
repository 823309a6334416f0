import type { FleetEvent } from "../events/fleet.js";
import type { JobEnded } from "../events/job.js";
import type { AgentOutline } from "../events/outline.js";
import type { ProcessIdentity } from "../events/process-identity.js";
import { evolveJob, type Job } from "./job.js";
import type { Projection } from "./projection.js";
import { evolveSchedule, newSchedule, raiseBarrier, reconfigure, type ScheduleState } from "./schedule.js";

export interface Supervisor {
  process: ProcessIdentity;
  since: string;
  checkIntervalMs: number;
  firedCount: number;
  /** Set once somebody has asked it to stop: how long it should wait for its jobs. */
  stopTimeoutMs?: number;
  /** The requests to reload that it has not answered. */
  reloadIds?: string[];
}

export interface AgentState {
  /** Absent for an agent that is not in the recorded config. */
  outline?: AgentOutline;
  schedules: Map<string, ScheduleState>;
  /** Ids of its running jobs, oldest first. */
  running: string[];
  lastEnd?: Pick<JobEnded, "jobId" | "status" | "endedAt" | "error">;
}

/** What is live. Finished jobs leave it, and are found through the ledger's index. */
export interface FleetState {
  config?: { name?: string; configPath: string };
  supervisor?: Supervisor;
  stoppedAt?: string;
  /** The time of the last repair. Occurrences up to it count as fired. */
  barrier?: number;
  /** State directories of herdctl's that have been taken in, or are being. */
  imports?: { source: string; digest: string; isComplete: boolean }[];
  /** The process that has each chat session open outside any job. It may have died. */
  chats?: { sessionId: string; agent: string; process: ProcessIdentity }[];
  agents: Map<string, AgentState>;
  jobs: Map<string, Job>;
}

type SavedAgent = Omit<AgentState, "schedules"> & { schedules: [string, ScheduleState][] };
type SavedFleet = Omit<FleetState, "agents" | "jobs"> & { agents: [string, SavedAgent][]; jobs: [string, Job][] };

export const fleetProjection: Projection<FleetState, FleetEvent, SavedFleet> = {
  version: 4,
  initial: () => ({ agents: new Map(), jobs: new Map() }),
  evolve,
  save: (state) => ({
    ...state,
    agents: Array.from(state.agents, ([name, agent]) => [name, { ...agent, schedules: [...agent.schedules] }]),
    jobs: [...state.jobs],
  }),
  restore: (saved) => ({
    ...saved,
    agents: new Map(saved.agents.map(([name, agent]) => [name, { ...agent, schedules: new Map(agent.schedules) }])),
    jobs: new Map(saved.jobs),
  }),
};

function evolve(state: FleetState, event: FleetEvent, commit: { seq: number; at: string }): void {
  switch (event.type) {
    case "ledger.repaired":
      state.barrier = Date.parse(commit.at);
      for (const { schedules } of state.agents.values()) {
        for (const schedule of schedules.values()) raiseBarrier(schedule, state.barrier);
      }
      break;
    case "fleet.configured":
      state.config = { name: event.name, configPath: event.configPath };
      break;
    case "fleet.reload_requested":
    case "fleet.reloaded":
    case "fleet.reload_refused": {
      const others = state.supervisor?.reloadIds?.filter((id) => id !== event.reloadId) ?? [];
      const reloadIds = event.type === "fleet.reload_requested" ? [...others, event.reloadId] : others;
      if (state.supervisor) state.supervisor.reloadIds = reloadIds;
      break;
    }
    case "import.started": {
      const others = state.imports?.filter(({ source }) => source !== event.source) ?? [];
      state.imports = [...others, { source: event.source, digest: event.digest, isComplete: false }];
      break;
    }
    case "import.completed":
      for (const known of state.imports ?? []) known.isComplete ||= known.source === event.source;
      break;
    case "session.opened":
      state.chats = [
        ...(state.chats ?? []),
        { sessionId: event.sessionId, agent: event.agent, process: event.process },
      ];
      break;
    case "session.closed":
      state.chats = state.chats?.filter(({ sessionId }) => sessionId !== event.sessionId);
      break;
    case "session.named":
    case "session.deleted":
      // There is a session for nearly every job, so they are folded one at a time, in session.ts.
      break;
    case "agent.configured": {
      const agent = agentOf(state, event.agent);
      agent.outline = event.outline;
      for (const outline of event.outline.schedules)
        reconfigure(scheduleOf(agent, outline.name), outline, state.barrier);
      break;
    }
    case "agent.removed":
      agentOf(state, event.agent).outline = undefined;
      break;
    case "supervisor.started": {
      const { process, checkIntervalMs } = event;
      state.supervisor = { process, checkIntervalMs, since: commit.at, firedCount: 0 };
      state.stoppedAt = undefined;
      break;
    }
    case "supervisor.stop_requested":
      if (state.supervisor) state.supervisor.stopTimeoutMs = event.timeoutMs;
      break;
    case "supervisor.stopped":
      state.supervisor = undefined;
      state.stoppedAt = commit.at;
      break;
    case "job.started":
    case "job.adopted":
    case "job.stop_requested":
    case "job.ended": {
      const job = evolveJob(state.jobs.get(event.jobId), event, commit);
      if (job) placeJob(state, job);
      break;
    }
    default:
      if (event.type === "schedule.fired" && state.supervisor) state.supervisor.firedCount++;
      evolveSchedule(scheduleOf(agentOf(state, event.agent), event.schedule), event, commit.at);
  }
}

function placeJob(state: FleetState, job: Job): void {
  const { jobId, schedule, trigger } = job.start;
  const agent = agentOf(state, job.start.agent);
  if (!job.end) {
    if (!state.jobs.has(jobId)) agent.running.push(jobId);
    state.jobs.set(jobId, job);
    return;
  }
  const { status, endedAt, error } = job.end;
  state.jobs.delete(jobId);
  agent.running = agent.running.filter((id) => id !== jobId);
  if (job.start.imported && endedAt < (agent.lastEnd?.endedAt ?? "")) return;
  agent.lastEnd = { jobId, status, endedAt, error };
  if (trigger === "schedule" && schedule !== undefined) scheduleOf(agent, schedule).lastError = error;
}

/** The id of the job that this schedule fired, while it is running. */
export function jobOfSchedule(state: FleetState, agent: string, schedule: string): string | undefined {
  return state.agents.get(agent)?.running.find((id) => {
    const start = state.jobs.get(id)?.start;
    return start?.trigger === "schedule" && start.schedule === schedule;
  });
}

/** The id of the running job that is writing to this chat session. */
export function jobInSession(state: FleetState, sessionId: string): string | undefined {
  return [...state.jobs.values()].find(({ start }) => start.session?.id === sessionId)?.start.jobId;
}

function agentOf(state: FleetState, name: string): AgentState {
  return entryOf(state.agents, name, newAgent);
}

function scheduleOf(agent: AgentState, name: string): ScheduleState {
  return entryOf(agent.schedules, name, newSchedule);
}

function newAgent(): AgentState {
  return { schedules: new Map(), running: [] };
}

function entryOf<Value>(map: Map<string, Value>, key: string, create: () => Value): Value {
  let value = map.get(key);
  if (value === undefined) {
    value = create();
    map.set(key, value);
  }
  return value;
}
