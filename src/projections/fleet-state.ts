import type { FleetEventOf } from "../events/fleet.js";
import type { JobEnded } from "../events/job.js";
import type { AgentOutline, DailyBudget } from "../events/outline.js";
import type { ProcessIdentity } from "../events/process-identity.js";
import type { ClusterWorker } from "./cluster.js";
import { entryIn } from "./entry.js";
import type { Job } from "./job.js";
import type { QueueState } from "./queue.js";
import { newSchedule, type ScheduleState } from "./schedule.js";
import type { Spend } from "./spend.js";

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
  /** Totals over all its jobs that have ended. */
  totals?: Record<JobEnded["status"] | "costUsd", number>;
  /** The hooks that did not succeed the last time that they ran. */
  failedHooks?: FleetEventOf<"hook.ended">[];
}

/** The live state only. Finished jobs are removed, and are found through the ledger's index. */
export interface FleetState extends QueueState {
  config?: { name?: string; configPath: string; budget?: DailyBudget };
  /** Each time that the config's folder was moved or copied. */
  moves?: { from: string; to: string; seq: number }[];
  /** Set if the fleet began as a copy, and so shares its first commit with another fleet. */
  copyId?: string;
  supervisor?: Supervisor;
  stoppedAt?: string;
  /** The time of the last repair. Occurrences up to it count as fired. */
  barrier?: number;
  /** The herdctl state directories that have been imported, or are being imported. */
  imports?: { source: string; digest: string; isComplete: boolean }[];
  /** The process that has each chat session open outside any job. It may have died. */
  chats?: { sessionId: string; agent: string; process: ProcessIdentity }[];
  spend?: Spend;
  /** Jobs that have ended but still have hooks to finish. */
  settling?: Job[];
  /** The work items that wait for a person: those of lost jobs, and those whose final labels could not be set. */
  lostItems?: { itemId: string; jobId: string; agent: string; labelFault?: string }[];
  workers?: ClusterWorker[];
  agents: Map<string, AgentState>;
  jobs: Map<string, Job>;
}

export function agentOf(state: FleetState, name: string): AgentState {
  return entryIn(state.agents, name, newAgent);
}

export function scheduleOf(agent: AgentState, name: string): ScheduleState {
  return entryIn(agent.schedules, name, newSchedule);
}

function newAgent(): AgentState {
  return { schedules: new Map(), running: [] };
}
