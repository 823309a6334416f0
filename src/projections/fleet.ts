import type { FleetEvent, FleetEventOf } from "../events/fleet.js";
import { FINAL_LABELS } from "../events/hook-events.js";
import type { JobEnded } from "../events/job.js";
import type { AgentOutline, DailyBudget } from "../events/outline.js";
import type { ProcessIdentity } from "../events/process-identity.js";
import type { ClusterWorker } from "./cluster.js";
import { evolveWorkers, withOwed } from "./cluster.js";
import { entryIn } from "./entry.js";
import type { Waiting } from "./inbox.js";
import { evolveInbox } from "./inbox.js";
import {
  evolveJob,
  firingOf,
  isFirstAttempt,
  isSettled,
  itemIdsOf,
  type Job,
  needsWorkspace,
  sessionWrittenBy,
} from "./job.js";
import type { Projection } from "./projection.js";
import {
  evolveSchedule,
  forgetFailures,
  markRun,
  newSchedule,
  raiseBarrier,
  reconfigure,
  type ScheduleState,
} from "./schedule.js";
import { chargeOf, type Spend, withCharge } from "./spend.js";

export interface Supervisor {
  process: ProcessIdentity;
  since: string;
  checkIntervalMs: number;
  firedCount: number;
  /** Set once somebody has asked it to stop: how long it should wait for its jobs. */
  stopTimeoutMs?: number;
  /** The requests to reload that it has not answered. */
  reloadIds?: string[];
  /** Why it cannot reach its workers. */
  linkFault?: string;
  /** Where it receives webhooks, or why it cannot. */
  webhooks?: { url?: string; fault?: string };
}

export interface AgentState {
  /** Absent for an agent that is not in the recorded config. */
  outline?: AgentOutline;
  schedules: Map<string, ScheduleState>;
  /** Ids of its running jobs, oldest first. */
  running: string[];
  lastEnd?: Pick<JobEnded, "jobId" | "status" | "endedAt" | "error">;
  spend?: Spend;
  /** Of all its jobs that have ended. */
  totals?: Record<JobEnded["status"] | "costUsd", number>;
  /** The hooks that did not succeed the last time that they ran. */
  failedHooks?: FleetEventOf<"hook.ended">[];
}

/** What is live. Finished jobs leave it, and are found through the ledger's index. */
export interface FleetState {
  config?: { name?: string; configPath: string; budget?: DailyBudget };
  supervisor?: Supervisor;
  stoppedAt?: string;
  /** The time of the last repair. Occurrences up to it count as fired. */
  barrier?: number;
  /** State directories of herdctl's that have been taken in, or are being. */
  imports?: { source: string; digest: string; isComplete: boolean }[];
  /** The process that has each chat session open outside any job. It may have died. */
  chats?: { sessionId: string; agent: string; process: ProcessIdentity }[];
  spend?: Spend;
  /** Jobs that have ended, while their hooks have not. */
  settling?: Job[];
  retries?: FleetEventOf<"retry.planned">[];
  /** Oldest first. */
  inbox?: Waiting[];
  /** The work items that wait for a person: those of lost jobs, and those whose final labels could not be set. */
  lostItems?: { itemId: string; jobId: string; agent: string; labelFault?: string }[];
  workers?: ClusterWorker[];
  agents: Map<string, AgentState>;
  jobs: Map<string, Job>;
}

type SavedAgent = Omit<AgentState, "schedules"> & { schedules: [string, ScheduleState][] };
type SavedFleet = Omit<FleetState, "agents" | "jobs"> & { agents: [string, SavedAgent][]; jobs: [string, Job][] };

export const fleetProjection: Projection<FleetState, FleetEvent, SavedFleet> = {
  version: 10,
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
      // The record of their starts may be what was lost.
      state.retries = undefined;
      state.settling = undefined;
      state.inbox = undefined;
      for (const { schedules } of state.agents.values()) {
        for (const schedule of schedules.values()) raiseBarrier(schedule, state.barrier);
      }
      break;
    case "fleet.configured":
      state.config = { name: event.name, configPath: event.configPath, budget: event.budget };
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
    case "job.waiting":
    case "job.assigned":
    case "job.returned":
    case "job.stop_requested":
    case "job.ended":
    case "hook.started":
    case "hook.ended": {
      const before = watchedJob(state, event.jobId);
      const job = evolveJob(before, event, commit);
      if (job && !before?.end) placeJob(state, job);
      if (event.type === "job.started" && event.deliveryId !== undefined) {
        state.inbox = evolveInbox(state.inbox, event, commit.at);
        markRun(scheduleOf(agentOf(state, event.agent), event.schedule ?? ""), commit.at, undefined);
      }
      if (event.type === "hook.ended" && job) rememberHook(state, job, event);
      if (job?.end && job.start.hooks) {
        const others = (state.settling ?? []).filter((other) => other !== before);
        state.settling = isSettled(job) ? others : [...others, job];
      }
      break;
    }
    case "retry.planned":
      state.retries = [...(state.retries ?? []), event];
      break;
    case "retry.started":
    case "retry.dropped":
      state.retries = state.retries?.filter(({ jobId }) => jobId !== event.jobId);
      break;
    case "item.claimed":
    case "item.released":
    case "item.closed":
      state.lostItems = state.lostItems?.filter(({ itemId }) => itemId !== event.itemId);
      break;
    case "webhooks.opened":
    case "webhooks.closed": {
      const { type: _type, ...webhooks } = event;
      if (state.supervisor) state.supervisor.webhooks = webhooks;
      break;
    }
    case "webhook.received":
    case "webhook.dropped":
      state.inbox = evolveInbox(state.inbox, event, commit.at);
      break;
    case "cluster.link_changed":
      if (state.supervisor) state.supervisor.linkFault = event.fault;
      break;
    case "worker.joined":
    case "worker.left":
    case "job.reported":
      state.workers = evolveWorkers(state.workers, event, commit.at);
      break;
    case "trigger.refused":
    case "output.pruned":
      break;
    default:
      if (event.type === "schedule.fired" && state.supervisor) state.supervisor.firedCount++;
      evolveSchedule(scheduleOf(agentOf(state, event.agent), event.schedule), event, commit.at);
  }
}

function placeJob(state: FleetState, job: Job): void {
  const { jobId, schedule } = job.start;
  const agent = agentOf(state, job.start.agent);
  if (!job.end) {
    if (!state.jobs.has(jobId)) agent.running.push(jobId);
    state.jobs.set(jobId, job);
    return;
  }
  const { status, endedAt, error } = job.end;
  state.jobs.delete(jobId);
  agent.running = agent.running.filter((id) => id !== jobId);
  agent.totals ??= { completed: 0, failed: 0, cancelled: 0, costUsd: 0 };
  agent.totals[status]++;
  agent.totals.costUsd += job.end.usage?.costUsd ?? 0;
  const usd = chargeOf(job);
  for (const payer of usd > 0 && !job.start.imported ? [state, agent] : [])
    payer.spend = withCharge(payer.spend, Date.parse(endedAt), usd);
  if (job.end.reason === "lost") leaveItems(state, job);
  if (job.assignment && !job.end.worker) state.workers = withOwed(state.workers, job.assignment.worker, jobId);
  if (job.start.imported && endedAt < (agent.lastEnd?.endedAt ?? "")) return;
  agent.lastEnd = { jobId, status, endedAt, error };
  const memory =
    schedule === undefined
      ? undefined
      : firingOf(job.start)
        ? scheduleOf(agent, schedule)
        : agent.schedules.get(schedule);
  if (!memory) return;
  if (firingOf(job.start)) memory.lastError = error;
  if (status === "completed") forgetFailures(memory);
  else if (status === "failed" && isFirstAttempt(job.start) && !job.start.imported)
    memory.failures = (memory.failures ?? 0) + 1;
}

function leaveItems(state: FleetState, { start }: Job, labelFault?: string): void {
  const { jobId, agent } = start;
  for (const itemId of itemIdsOf(start)) {
    if (!state.lostItems?.some((item) => item.itemId === itemId))
      state.lostItems = [...(state.lostItems ?? []), { itemId, jobId, agent, labelFault }];
  }
}

function rememberHook(state: FleetState, job: Job, end: FleetEventOf<"hook.ended">): void {
  if (end.status === "skipped" || end.status === "interrupted") return;
  // The next job's success would say nothing of this one's item.
  if (end.hook === FINAL_LABELS) {
    if (end.status !== "succeeded") leaveItems(state, job, end.detail);
    return;
  }
  const agent = agentOf(state, end.agent);
  const others = (agent.failedHooks ?? []).filter(({ hook }) => hook !== end.hook);
  agent.failedHooks = end.status === "succeeded" ? others : [...others, end];
}

/** A job needs a watcher until it and its hooks have ended. */
export function watchedJob({ jobs, settling }: FleetState, jobId: string): Job | undefined {
  return jobs.get(jobId) ?? settling?.find(({ start }) => start.jobId === jobId);
}

export function watchedJobs({ jobs, settling = [] }: FleetState): Job[] {
  return [...jobs.values(), ...settling];
}

/** The id of the job that this schedule fired, while it is running. */
export function jobOfSchedule(state: FleetState, agent: string, schedule: string): string | undefined {
  return state.agents.get(agent)?.running.find((id) => {
    const start = state.jobs.get(id)?.start;
    return start && firingOf(start) === schedule;
  });
}

/** The id of the job that this schedule fired, from its end until its shell hooks are done. */
export function settlingJobOf({ settling }: FleetState, agent: string, schedule: string): string | undefined {
  return settling?.find((job) => job.start.agent === agent && firingOf(job.start) === schedule && needsWorkspace(job))
    ?.start.jobId;
}

/** The unfinished jobs that this worker has claimed. */
export function jobsOfWorker({ jobs }: FleetState, worker: string): Job[] {
  return [...jobs.values()].filter(({ assignment }) => assignment?.worker === worker);
}

/** The ids of the jobs that fill the agent's slots. A job keeps its slot until its shell hooks are done. */
export function jobsInSlots({ agents, settling = [] }: FleetState, agent: string): string[] {
  const finishing = settling.filter((job) => job.start.agent === agent && needsWorkspace(job));
  return [...(agents.get(agent)?.running ?? []), ...finishing.map(({ start }) => start.jobId)];
}

/** The id of the running job that is writing to this chat session. */
export function jobInSession(state: FleetState, sessionId: string): string | undefined {
  return [...state.jobs.values()].find(({ start }) => sessionWrittenBy(start) === sessionId)?.start.jobId;
}

function agentOf(state: FleetState, name: string): AgentState {
  return entryIn(state.agents, name, newAgent);
}

function scheduleOf(agent: AgentState, name: string): ScheduleState {
  return entryIn(agent.schedules, name, newSchedule);
}

function newAgent(): AgentState {
  return { schedules: new Map(), running: [] };
}
