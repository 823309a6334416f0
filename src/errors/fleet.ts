import { FleetManagerError, toError } from "./base.js";
import { listSome } from "./list-some.js";

export class AgentNotFoundError extends FleetManagerError {
  readonly agentName: string;
  readonly availableAgents?: string[];

  constructor(agentName: string, options: { availableAgents?: string[]; matches?: string[] } = {}) {
    const message = options.matches?.length
      ? `More than one agent is named "${agentName}". Use a qualified name: ${listSome(options.matches)}.`
      : `Agent "${agentName}" not found. Agents: ${listSome(options.availableAgents)}.`;
    super(message, { code: "AGENT_NOT_FOUND" });
    this.agentName = agentName;
    this.availableAgents = options.availableAgents;
  }
}

export class ScheduleNotFoundError extends FleetManagerError {
  readonly agentName: string;
  readonly scheduleName: string;
  readonly availableSchedules?: string[];

  constructor(agentName: string, scheduleName: string, options: { availableSchedules?: string[] } = {}) {
    const known = listSome(options.availableSchedules);
    super(`Schedule "${scheduleName}" not found for agent "${agentName}". Its schedules: ${known}.`, {
      code: "SCHEDULE_NOT_FOUND",
    });
    this.agentName = agentName;
    this.scheduleName = scheduleName;
    this.availableSchedules = options.availableSchedules;
  }
}

export class JobNotFoundError extends FleetManagerError {
  readonly jobId: string;

  constructor(jobId: string) {
    super(`Job "${jobId}" not found.`, { code: "JOB_NOT_FOUND" });
    this.jobId = jobId;
  }
}

export class InvalidStateError extends FleetManagerError {
  readonly operation: string;
  readonly currentState: string;
  readonly expectedState: string | string[];

  constructor(operation: string, currentState: string, expectedState: string | string[]) {
    const expected = [expectedState].flat().join(" or ");
    super(`Cannot call ${operation}() while the fleet manager is ${currentState}: it must be ${expected}.`, {
      code: "INVALID_STATE",
    });
    this.operation = operation;
    this.currentState = currentState;
    this.expectedState = expectedState;
  }
}

export class ConcurrencyLimitError extends FleetManagerError {
  readonly agentName: string;
  readonly currentJobs: number;
  readonly limit: number;

  constructor(agentName: string, currentJobs: number, limit: number) {
    super(
      `Agent "${agentName}" is at its concurrency limit, with ${currentJobs} of ${limit} jobs running. ` +
        "Wait, cancel one, or raise instances.max_concurrent.",
      { code: "CONCURRENCY_LIMIT" },
    );
    this.agentName = agentName;
    this.currentJobs = currentJobs;
    this.limit = limit;
  }

  isAtLimit(): boolean {
    return this.currentJobs >= this.limit;
  }
}

export class SupervisorRunningError extends FleetManagerError {
  readonly pid: number;
  readonly since: string;

  constructor(pid: number, since: string, visible: boolean) {
    const remedy = visible
      ? "Stop it with `herdbook stop`."
      : "That process cannot be seen from here. If it is gone, run `herdbook stop --force`.";
    super(`This fleet is already running, supervised by pid ${pid} since ${since}. ${remedy}`, {
      code: "SUPERVISOR_RUNNING",
    });
    this.pid = pid;
    this.since = since;
  }
}

/** The job's program was never run. The attempt is recorded as a failed job. */
export class JobStartError extends FleetManagerError {
  readonly jobId: string;
  readonly agentName: string;

  constructor(jobId: string, agentName: string, reason: string) {
    super(`Job ${jobId} of agent "${agentName}" did not start: ${reason}`, { code: "JOB_START_ERROR" });
    this.jobId = jobId;
    this.agentName = agentName;
  }
}

export class JobCancelError extends FleetManagerError {
  readonly jobId: string;
  readonly reason: "process_error" | "timeout";

  constructor(jobId: string, reason: JobCancelError["reason"], options: { message?: string } = {}) {
    super(options.message ?? `Job ${jobId} could not be cancelled (${reason}).`, { code: "JOB_CANCEL_ERROR" });
    this.jobId = jobId;
    this.reason = reason;
  }
}

export class JobForkError extends FleetManagerError {
  readonly originalJobId: string;
  readonly reason: "no_session" | "agent_not_found" | "unknown";

  constructor(originalJobId: string, reason: JobForkError["reason"], options: { message?: string } = {}) {
    super(`Job ${originalJobId} cannot be forked: ${options.message ?? reason}`, { code: "JOB_FORK_ERROR" });
    this.originalJobId = originalJobId;
    this.reason = reason;
  }
}

export class StreamingSessionUnsupportedError extends FleetManagerError {
  readonly agentName: string;

  constructor(agentName: string, reason: string) {
    super(`Agent "${agentName}" cannot have a live chat session: ${reason}.`, {
      code: "STREAMING_SESSION_UNSUPPORTED",
    });
    this.agentName = agentName;
  }
}

export class FleetManagerStateDirError extends FleetManagerError {
  readonly stateDir: string;

  constructor(stateDir: string, cause: unknown) {
    super(`The state directory ${stateDir} cannot be used: ${toError(cause).message}`, {
      code: "STATE_DIR_ERROR",
      cause,
    });
    this.stateDir = stateDir;
  }
}

export class FleetManagerShutdownError extends FleetManagerError {
  readonly timedOut: boolean;

  constructor(message: string, options: { timedOut: boolean }) {
    super(message, { code: "SHUTDOWN_ERROR" });
    this.timedOut = options.timedOut;
  }
}

/** The state directory is a link to data that is not on this machine. */
export class DanglingStateError extends FleetManagerStateDirError {
  constructor(link: string, recordFolder: string) {
    const remedy = "Put that folder back, or into HERDBOOK_HOME/fleets. To start afresh instead: herdbook reset";
    super(link, `it links to the fleet's data in ${recordFolder}, which is gone. ${remedy}`);
  }
}
