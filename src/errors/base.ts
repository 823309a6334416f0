export const FleetManagerErrorCode = {
  FLEET_MANAGER_ERROR: "FLEET_MANAGER_ERROR",
  CONFIGURATION_ERROR: "CONFIGURATION_ERROR",
  /** Never thrown: a config that cannot be loaded is a `CONFIGURATION_ERROR`. It is here for code that names it. */
  CONFIG_LOAD_ERROR: "CONFIG_LOAD_ERROR",
  AGENT_NOT_FOUND: "AGENT_NOT_FOUND",
  JOB_NOT_FOUND: "JOB_NOT_FOUND",
  SCHEDULE_NOT_FOUND: "SCHEDULE_NOT_FOUND",
  INVALID_STATE: "INVALID_STATE",
  INVALID_ARGUMENT: "INVALID_ARGUMENT",
  STATE_DIR_ERROR: "STATE_DIR_ERROR",
  CONCURRENCY_LIMIT: "CONCURRENCY_LIMIT",
  BUDGET_REACHED: "BUDGET_REACHED",
  DISK_FULL: "DISK_FULL",
  OUTPUT_PRUNED: "OUTPUT_PRUNED",
  CANNOT_LISTEN: "CANNOT_LISTEN",
  NO_COORDINATOR: "NO_COORDINATOR",
  CLUSTER_ERROR: "CLUSTER_ERROR",
  READ_ONLY: "READ_ONLY",
  WORK_ITEM_TAKEN: "WORK_ITEM_TAKEN",
  WORK_SOURCE_EMPTY: "WORK_SOURCE_EMPTY",
  WORK_SOURCE_FAILED: "WORK_SOURCE_FAILED",
  SHUTDOWN_ERROR: "SHUTDOWN_ERROR",
  SUPERVISOR_RUNNING: "SUPERVISOR_RUNNING",
  JOB_START_ERROR: "JOB_START_ERROR",
  JOB_CANCEL_ERROR: "JOB_CANCEL_ERROR",
  JOB_FORK_ERROR: "JOB_FORK_ERROR",
  STREAMING_SESSION_UNSUPPORTED: "STREAMING_SESSION_UNSUPPORTED",
  SDK_NOT_INSTALLED: "SDK_NOT_INSTALLED",
  SESSION_NOT_FOUND: "SESSION_NOT_FOUND",
  SESSION_IN_USE: "SESSION_IN_USE",
  HERDCTL_RUNNING: "HERDCTL_RUNNING",
  IMPORT_ERROR: "IMPORT_ERROR",
  WORKSPACE_OCCUPIED: "WORKSPACE_OCCUPIED",
  RELEASE_CONFLICT: "RELEASE_CONFLICT",
  SOURCE_UNAVAILABLE: "SOURCE_UNAVAILABLE",
  LEDGER_DAMAGED: "LEDGER_DAMAGED",
  LEDGER_UNAVAILABLE: "LEDGER_UNAVAILABLE",
  LEDGER_TOO_NEW: "LEDGER_TOO_NEW",
  COMMIT_OUTCOME_UNKNOWN: "COMMIT_OUTCOME_UNKNOWN",
  REPAIR_REFUSED: "REPAIR_REFUSED",
  NOT_FOUND: "NOT_FOUND",
  FIXTURE_ERROR: "FIXTURE_ERROR",
} as const;

export type FleetManagerErrorCode = (typeof FleetManagerErrorCode)[keyof typeof FleetManagerErrorCode];

/** The base of every error that herdbook expects to happen. Its message is written for the user. */
export class FleetManagerError extends Error {
  readonly code: FleetManagerErrorCode;

  constructor(message: string, options: { code?: FleetManagerErrorCode; cause?: unknown } = {}) {
    super(message, options.cause === undefined ? undefined : { cause: options.cause });
    this.name = new.target.name;
    this.code = options.code ?? "FLEET_MANAGER_ERROR";
  }
}

export class InvalidArgumentError extends FleetManagerError {
  constructor(message: string) {
    super(message, { code: "INVALID_ARGUMENT" });
  }
}

export function toError(thrown: unknown): Error {
  return thrown instanceof Error ? thrown : new Error(String(thrown));
}

/** The `ENOENT`-style code of an error from the operating system. */
export function systemCode(thrown: unknown): string | undefined {
  const isSystemError = thrown instanceof Error && "syscall" in thrown && "code" in thrown;
  return isSystemError ? String(thrown.code) : undefined;
}
