export type { HookPayload } from "./adapters/notify/payload.js";
export type { ChatMessage } from "./adapters/transcripts/messages.js";
export type { LogLevel } from "./audit/logs/describe.js";
export type { LogEntry, LogSource } from "./audit/logs/entries.js";
export type { Concern } from "./audit/status/concerns.js";
export type {
  AgentChatStatus,
  AgentInfo,
  FleetCounts,
  FleetManagerStatus,
  FleetStatus,
  ScheduleInfo,
} from "./audit/status/status.js";
export type { UsageQuery, UsageReport, UsageTotals } from "./audit/status/usage.js";
export type { WorkerInfo } from "./cluster/roster.js";
export type { BudgetStanding } from "./commands/budget.js";
export type { AddAgentOptions, AgentConfig } from "./config/added-agents.js";
export type { ResolvedAgent, ResolvedConfig, Schedule } from "./config/types.js";
export { FleetManagerError, FleetManagerErrorCode, InvalidArgumentError } from "./errors/base.js";
// The spec names two errors twice. Each pair is one class, so a check against either name holds.
export {
  type ConfigProblem,
  ConfigurationError,
  ConfigurationError as FleetManagerConfigError,
} from "./errors/config.js";
export { DiskFullError } from "./errors/disk.js";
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
  StreamingSessionUnsupportedError,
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
export { WorkspaceOccupiedError } from "./errors/occupancy.js";
export { BudgetReachedError, WorkItemTakenError, WorkSourceError } from "./errors/work.js";
export type { ConfigChange } from "./events/fleet.js";
export type { ExitReason, JobStatus } from "./events/job.js";
export type { CancelJobResult } from "./jobs/cancel.js";
export type { JobModifications } from "./jobs/fork.js";
export type { JobMetadata, JobUsage, TokenUsage } from "./jobs/metadata.js";
export type { RemoteState } from "./jobs/phase.js";
export type { JobPage, ListJobsOptions } from "./jobs/queries.js";
export type { WorkItem } from "./jobs/work-items.js";
export { FleetManager } from "./library/fleet-manager.js";
export type * from "./library/types.js";
export type * from "./runtimes/chat-types.js";
export type { DiscoveredSession, SessionUsage } from "./sessions/sessions.js";
