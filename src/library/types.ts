import type { LogLevel } from "../audit/logs/describe.js";
import type { FleetManagerStatus } from "../audit/status/status.js";
import type { ResolvedAgent, Schedule } from "../config/types.js";
import type { ConfigChange, SkipReason } from "../events/fleet.js";
import type { ExitReason } from "../events/job.js";
import type { CancelJobResult } from "../jobs/cancel.js";
import type { JobModifications } from "../jobs/fork.js";
import type { JobMetadata } from "../jobs/metadata.js";
import type { WorkItem } from "../jobs/work-items.js";
import type { OutputType } from "../runtimes/program.js";

export interface FleetManagerLogger {
  debug(message: string): void;
  info(message: string): void;
  warn(message: string): void;
  error(message: string): void;
}

export interface FleetManagerOptions {
  /** Holds the ledger and job output. It is created if it does not exist. */
  stateDir: string;
  /** A config file, or a directory to search upward from. The current directory unless given. */
  configPath?: string;
  logger?: FleetManagerLogger;
  /** The longest time between scheduler checks, in milliseconds. 1000 unless given. */
  checkInterval?: number;
  /** The environment for `${VAR}` and for jobs. `process.env` unless given. */
  env?: Record<string, string | undefined>;
  /** The caller's name, which the ledger records with each commit. */
  clientName?: string;
}

export interface FleetManagerState {
  status: FleetManagerStatus;
  initializedAt: string | null;
  startedAt: string | null;
  stoppedAt: string | null;
  agentCount: number;
  lastError: string | null;
}

export interface FleetManagerStopOptions {
  /** With `false`, running jobs go on under a detached watcher. `true` unless given. */
  waitForJobs?: boolean;
  /** How long to wait for jobs, in milliseconds. 30000 unless given. */
  timeout?: number;
  cancelOnTimeout?: boolean;
  /** The time between SIGTERM and SIGKILL, in milliseconds. 10000 unless given. */
  cancelTimeout?: number;
  /** Also waits for the jobs that other processes started, and cancels them with `cancelOnTimeout`. */
  allJobs?: boolean;
}

export interface TriggerOptions {
  /** Used as it is: no variable in it is filled in. */
  prompt?: string;
  bypassConcurrencyLimit?: boolean;
  workingDirectory?: string;
  /** Claimed, and added to the prompt as data, in place of an item from the agent's work source. */
  workItems?: WorkItem[];
  /** The id of a chat session to continue, or `true` to continue the last matching job's session. */
  resume?: string | boolean | null;
  /** Resolve when the job, its hooks and its retries have ended, and not when it starts. */
  wait?: boolean;
}

/** Present with `wait: true`. */
export interface AwaitedOutcome {
  success?: boolean;
  sessionId?: string;
  error?: Error;
  /** If the job was retried: the id of the last attempt, which this outcome describes. */
  lastJobId?: string;
}

export interface TriggerResult extends AwaitedOutcome {
  jobId: string;
  agentName: string;
  scheduleName: string | null;
  startedAt: string;
  prompt?: string;
}

export type ForkJobOptions = JobModifications & Pick<TriggerOptions, "wait" | "bypassConcurrencyLimit">;

export interface ForkJobResult extends AwaitedOutcome {
  jobId: string;
  forkedFromJobId: string;
  agentName: string;
  startedAt: string;
  prompt?: string;
}

export interface ConfigReloadedPayload {
  agentCount: number;
  agentNames: string[];
  configPath: string;
  changes: ConfigChange[];
  timestamp: string;
}

export interface LogStreamOptions {
  /** The lowest level to include. `info` unless given. */
  level?: LogLevel;
  agentName?: string;
  jobId?: string;
  /** `true` unless given. */
  includeHistory?: boolean;
  /** 1000 unless given. */
  historyLimit?: number;
}

export interface AgentStartedPayload {
  agent: ResolvedAgent;
  timestamp: string;
}

export interface AgentStoppedPayload {
  agentName: string;
  reason: "shutdown" | "removed";
  timestamp: string;
}

export interface ScheduleTriggeredPayload {
  agentName: string;
  scheduleName: string;
  schedule: Schedule;
  timestamp: string;
}

export interface ScheduleSkippedPayload {
  agentName: string;
  scheduleName: string;
  reason: Exclude<SkipReason, "disk_full">;
  timestamp: string;
}

interface JobPayload {
  job: JobMetadata;
  agentName: string;
  timestamp: string;
}

export interface JobCreatedPayload extends JobPayload {
  scheduleName?: string;
}

export interface JobOutputPayload {
  jobId: string;
  agentName: string;
  output: string;
  outputType: OutputType;
  timestamp: string;
}

export interface JobCompletedPayload extends JobPayload {
  exitReason: ExitReason;
  durationSeconds: number;
}

export interface JobFailedPayload extends JobPayload {
  error: Error;
  exitReason: ExitReason;
  durationSeconds?: number;
}

export interface JobCancelledPayload extends JobPayload {
  terminationType: CancelJobResult["terminationType"];
  durationSeconds?: number;
}

export interface JobForkedPayload extends JobPayload {
  originalJob: JobMetadata;
}

export interface FleetManagerEventMap {
  initialized: [];
  started: [];
  stopped: [];
  error: [error: Error];
  "config:reloaded": [payload: ConfigReloadedPayload];
  "agent:started": [payload: AgentStartedPayload];
  "agent:stopped": [payload: AgentStoppedPayload];
  "schedule:triggered": [payload: ScheduleTriggeredPayload];
  "schedule:skipped": [payload: ScheduleSkippedPayload];
  "job:created": [payload: JobCreatedPayload];
  "job:output": [payload: JobOutputPayload];
  "job:completed": [payload: JobCompletedPayload];
  "job:failed": [payload: JobFailedPayload];
  "job:cancelled": [payload: JobCancelledPayload];
  "job:forked": [payload: JobForkedPayload];
}

export type FleetManagerEventName = keyof FleetManagerEventMap;
