// A program that knows only the FleetManager reference. package.test.ts type-checks and runs it on the packed package.
import type * as types from "@herdctl/core";
import {
  AgentNotFoundError,
  FleetManager,
  FleetManagerConfigError,
  FleetManagerErrorCode,
  isConcurrencyLimitError,
  isScheduleNotFoundError,
} from "@herdctl/core";

export type Exported = [
  types.FleetManagerOptions,
  types.FleetManagerLogger,
  types.FleetManagerState,
  types.FleetManagerStatus,
  types.FleetStatus,
  types.FleetCounts,
  types.AgentInfo,
  types.AgentChatStatus,
  types.ScheduleInfo,
  types.TriggerOptions,
  types.TriggerResult,
  types.JobModifications,
  types.CancelJobResult,
  types.ForkJobResult,
  types.FleetManagerStopOptions,
  types.LogLevel,
  types.LogSource,
  types.LogEntry,
  types.LogStreamOptions,
  types.FleetManagerEventMap,
  types.FleetManagerEventName,
  types.ConfigReloadedPayload,
  types.ConfigChange,
  types.JobCreatedPayload,
  types.JobOutputPayload,
  types.JobCompletedPayload,
  types.JobFailedPayload,
  types.JobCancelledPayload,
  types.JobForkedPayload,
  types.ScheduleTriggeredPayload,
  types.ScheduleSkippedPayload,
  types.AgentStartedPayload,
  types.AgentStoppedPayload,
  types.AgentConfig,
  types.AddAgentOptions,
  types.ResolvedAgent,
  types.ResolvedConfig,
  types.Schedule,
  types.JobMetadata,
  types.ExitReason,
  types.WorkItem,
  types.DiscoveredSession,
  types.ChatMessage,
  types.SessionUsage,
  types.SlashCommand,
  types.ChatSessionOptions,
  types.InjectedMcpServerDef,
];

const seen: Record<string, unknown> = {};
const manager = new FleetManager({ stateDir: "./.herdctl", checkInterval: 5000 });
manager.on("job:created", ({ job, agentName }) => (seen.created = `${agentName} ${job.status}`));
manager.on("job:failed", ({ error }) => (seen.failed = error.message));
manager.on(
  "schedule:skipped",
  ({ reason }) =>
    (seen.skipped = reason satisfies
      | "already_running"
      | "disabled"
      | "max_concurrent"
      | "work_source_empty"
      | "workspace_occupied"
      | "retry_pending"
      | "budget_reached"
      | "work_source_failed"),
);
// @ts-expect-error: payloads are typed, and this one has no such field.
manager.on("job:output", ({ nonsense }) => nonsense);

try {
  await manager.initialize();
} catch (error) {
  if (error instanceof FleetManagerConfigError) seen.config = error.message;
}
await manager.start();
const added: types.AgentInfo = await manager.addAgent(
  { name: "added", prompt: "Help", schedules: [{ name: "yearly", cron: "@yearly" }] },
  { mergeDefaults: false },
);
seen.schedule = (await manager.disableSchedule(added.qualifiedName, "yearly")).status;

const { jobId } = await manager.trigger("echo", undefined, { prompt: "hello", bypassConcurrencyLimit: true });
for await (const { level, message } of manager.streamJobOutput(jobId)) seen.streamed = `${level} ${message}`;
seen.forked = await manager.getJobFinalOutput((await manager.forkJob(jobId, { prompt: "again" })).jobId);
seen.sessions = (await manager.getAgentSessions("added", { limit: 10 })).map(
  ({ customName, firstPrompt }) => customName ?? firstPrompt,
);
seen.commands = await manager.listAgentCommands("added").catch((error: Error) => error.message);

await manager.trigger("nobody").catch((error: unknown) => {
  if (error instanceof AgentNotFoundError) seen.known = error.availableAgents?.join();
  if (isConcurrencyLimitError(error)) seen.full = `${error.currentJobs}/${error.limit}`;
});
await manager.trigger("echo", "never").catch((error: unknown) => {
  if (isScheduleNotFoundError(error)) seen.code = error.code === FleetManagerErrorCode.SCHEDULE_NOT_FOUND;
});

seen.detached = (await manager.trigger("held")).jobId.startsWith("job-");
await manager.stop({ waitForJobs: false });
console.log(JSON.stringify(seen));
