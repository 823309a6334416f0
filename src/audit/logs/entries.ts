import type { FleetEvent } from "../../events/fleet.js";
import type { TimedOutput } from "../../jobs/output.js";
import type { Job } from "../../projections/job.js";
import type { Output } from "../../runtimes/program.js";
import { describeEvent, type LogLevel } from "./describe.js";

export type LogSource = "fleet" | "agent" | "job" | "scheduler";

export interface LogEntry {
  timestamp: string;
  level: LogLevel;
  source: LogSource;
  agentName?: string;
  jobId?: string;
  scheduleName?: string;
  message: string;
  /** `event`, the type of the ledger event, or `outputType`, for a job's output. */
  data?: Record<string, unknown>;
}

export const LOG_LEVELS: readonly LogLevel[] = ["debug", "info", "warn", "error"];

const SOURCES: Record<string, LogSource> = { agent: "agent", job: "job", schedule: "scheduler" };

export function entryOfEvent(event: FleetEvent, timestamp: string): LogEntry {
  const [level, message] = describeEvent(event);
  return {
    timestamp,
    level,
    source: SOURCES[event.type.split(".")[0] ?? ""] ?? "fleet",
    agentName: "agent" in event ? event.agent : undefined,
    jobId: "jobId" in event ? event.jobId : undefined,
    scheduleName: "schedule" in event ? event.schedule : undefined,
    message,
    data: { event: event.type },
  };
}

export function entryOfOutput({ start }: Job, output: TimedOutput): LogEntry {
  const { text, type, at } = output;
  return {
    timestamp: at,
    level: levelOfOutput(output),
    source: "job",
    agentName: start.agent,
    jobId: start.jobId,
    scheduleName: start.schedule,
    message: text.replace(/\r?\n$/, ""),
    data: { outputType: type },
  };
}

export function levelOfOutput({ type, isError }: Output): LogLevel {
  return type === "stderr" || isError ? "warn" : "info";
}

/** When the event happened. For an imported job, or a job that ended unwatched, that is before its commit. */
export function timeOf(event: FleetEvent, committedAt: string): string {
  if (event.type === "job.ended") return event.endedAt;
  return (event.type === "job.started" && event.imported?.startedAt) || committedAt;
}
