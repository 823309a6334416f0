export type { ResolvedAgent, ResolvedConfig, Schedule } from "./config/types.js";
export { FleetManagerError, FleetManagerErrorCode, InvalidArgumentError } from "./errors/base.js";
// The spec names two errors twice. Each pair is one class, so a check against either name holds.
export {
  type ConfigProblem,
  ConfigurationError,
  ConfigurationError as FleetManagerConfigError,
} from "./errors/config.js";
export {
  AgentNotFoundError,
  ConcurrencyLimitError,
  FleetManagerShutdownError,
  FleetManagerStateDirError,
  InvalidStateError,
  InvalidStateError as FleetManagerStateError,
  JobCancelError,
  JobForkError,
  JobNotFoundError,
  JobStartError,
  ScheduleNotFoundError,
  SupervisorRunningError,
} from "./errors/fleet.js";
export * from "./errors/guards.js";
export {
  CommitOutcomeUnknownError,
  LedgerDamagedError,
  LedgerError,
  LedgerTooNewError,
  LedgerUnavailableError,
} from "./errors/ledger.js";
export type { ExitReason, JobStatus } from "./events/job.js";
export type { CancelJobResult } from "./fleet/jobs/cancel.js";
export type { JobMetadata, JobUsage, TokenUsage } from "./fleet/jobs/metadata.js";
export type { JobPage, ListJobsOptions } from "./fleet/jobs/queries.js";
export type { LogLevel } from "./fleet/logs/describe.js";
export type { LogEntry, LogSource } from "./fleet/logs/entries.js";
export { FleetManager } from "./fleet/manager/fleet-manager.js";
export type * from "./fleet/manager/types.js";
export type { AgentInfo, FleetCounts, FleetManagerStatus, FleetStatus, ScheduleInfo } from "./fleet/status.js";
