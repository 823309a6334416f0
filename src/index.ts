export type * from "./adapters/agents/chat-types.js";
export type { HookPayload } from "./adapters/notify/payload.js";
export type { ChatMessage } from "./adapters/transcripts/messages.js";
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
export type { RemoteState, WorkerInfo } from "./fleet/cluster/roster.js";
export type { Concern } from "./fleet/concerns.js";
export type { CancelJobResult } from "./fleet/jobs/cancel.js";
export type { JobModifications } from "./fleet/jobs/fork.js";
export type { JobMetadata, JobUsage, TokenUsage } from "./fleet/jobs/metadata.js";
export type { JobPage, ListJobsOptions } from "./fleet/jobs/queries.js";
export type { WorkItem } from "./fleet/jobs/work-items.js";
export type { LogLevel } from "./fleet/logs/describe.js";
export type { LogEntry, LogSource } from "./fleet/logs/entries.js";
export { FleetManager } from "./fleet/manager/fleet-manager.js";
export type * from "./fleet/manager/types.js";
export type { DiscoveredSession, SessionUsage } from "./fleet/sessions/sessions.js";
export type {
  AgentChatStatus,
  AgentInfo,
  FleetCounts,
  FleetManagerStatus,
  FleetStatus,
  ScheduleInfo,
} from "./fleet/status.js";
export type { UsageQuery, UsageReport, UsageTotals } from "./fleet/usage.js";
