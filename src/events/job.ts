import * as z from "zod/mini";
import { HOOK_EVENTS } from "./hook-events.js";
import type { ProcessIdentity } from "./process-identity.js";
import { RUNTIMES } from "./runtime.js";

export const processIdentity: z.ZodMiniType<ProcessIdentity> = z.strictObject({
  pid: z.int(),
  start: z.string(),
  boot: z.string(),
  namespace: z.string(),
});

const tokens = z.strictObject({ input: z.number(), output: z.number(), cacheRead: z.number(), cacheWrite: z.number() });

const usage = z.strictObject({
  /** Tokens by model name. */
  models: z.record(z.string(), tokens),
  costUsd: z.optional(z.number()),
  turns: z.optional(z.int()),
});

const session = z.strictObject({
  /** Absent where the program chooses the id. The job's end has it then. */
  id: z.optional(z.string()),
  transcript: z.optional(z.string()),
  /** Where to look for the transcript, if its name cannot be known in advance. */
  folder: z.optional(z.string()),
  /** The session that this job continues or forks. */
  from: z.optional(z.string()),
  /** Agent programs report running totals, so a job's own usage is what exceeds this. */
  usageBefore: z.optional(usage),
});

// All but the first five come only from herdctl's history.
export const TRIGGERS = [
  "manual",
  "schedule",
  "fork",
  "retry",
  "webhook",
  "chat",
  "discord",
  "slack",
  "web",
  "spawned",
] as const;

/** Each event includes every field that it is indexed by. */
export const aboutJob = { jobId: z.string(), agent: z.string(), cwd: z.string() };

/** A lease on a workspace, and the folder of the ledger that has it. */
export const heldLease = z.strictObject({ id: z.string(), ledger: z.string(), exclusive: z.optional(z.literal(true)) });

const retryPolicy = z.strictObject({
  /** From 1. */
  attempt: z.int(),
  maxAttempts: z.int(),
  delayMs: z.number(),
  maxDelayMs: z.number(),
  exitCodes: z.optional(z.array(z.int())),
});

/** A hook without its settings, which can hold secrets and are kept in the job's folder. */
const hookOutline = z.strictObject({
  /** Such as `after_run[0]`. Moving a work item's labels is a hook too. */
  id: z.string(),
  title: z.string(),
  on: z.array(z.enum([...HOOK_EVENTS, "started"])),
  /** It runs in the job's workspace. */
  isShell: z.optional(z.literal(true)),
});

/** What a job requires of its worker. Until it is assigned to one, the job has no process and no `cwd`. */
const remote = z.strictObject({
  labels: z.array(z.string()),
  /** The only worker that can run the job, since it has the transcript. */
  worker: z.optional(z.string()),
  /** The working directory, as the caller gave it. */
  directory: z.optional(z.string()),
  /** With no id, it uses the forked job's session. With `isWish`, a new session starts if that one is missing. */
  from: z.optional(
    z.strictObject({ sessionId: z.optional(z.string()), fork: z.boolean(), isWish: z.optional(z.boolean()) }),
  ),
});

export const jobStarted = z.strictObject({
  type: z.literal("job.started"),
  ...aboutJob,
  trigger: z.enum(TRIGGERS),
  forkedFrom: z.optional(z.string()),
  /** The job that failed, or that was interrupted before its program ran. */
  retryOf: z.optional(z.string()),
  /** The first attempt was a manual job or a fork. */
  retriesManual: z.optional(z.literal(true)),
  /** The id of the delivery that started this job. */
  deliveryId: z.optional(z.string()),
  schedule: z.optional(z.string()),
  runtime: z.enum(RUNTIMES),
  /** A configured prompt is stored as written, before `${VAR}` is filled in. */
  prompt: z.optional(z.string()),
  promptHasVariables: z.optional(z.literal(true)),
  /** The job whose folder has the prompt. herdctl's prompts have secrets filled in, so the ledger omits them. */
  promptInFolderOf: z.optional(z.string()),
  workItems: z.optional(z.array(z.record(z.string(), z.json()))),
  /** The ids of items that an earlier job had worked on. They are not released if this job never runs. */
  spentItems: z.optional(z.array(z.string())),
  /** A job that herdctl ran. `nth` orders the jobs of one commit. */
  imported: z.optional(z.strictObject({ startedAt: z.string(), nth: z.int().check(z.lt(1000)) })),
  timeoutMs: z.optional(z.number()),
  /** The limit on stdout and stderr together. */
  maxOutputBytes: z.optional(z.number()),
  /** The program stops once it has spent `capUsd`. While it runs, `reservedUsd` is reserved from the daily budgets. */
  budget: z.optional(z.strictObject({ capUsd: z.number(), reservedUsd: z.number() })),
  retry: z.optional(retryPolicy),
  hooks: z.optional(z.array(hookOutline)),
  container: z.optional(z.strictObject({ engine: z.string(), name: z.string() })),
  remote: z.optional(remote),
  bypassedLimit: z.optional(z.literal(true)),
  session: z.optional(session),
  lease: z.optional(heldLease),
  /** The gated wrapper. Absent for a remote job, and for a job that ends in the same commit without being spawned. */
  process: z.optional(processIdentity),
  watcher: processIdentity,
});

export const jobAdopted = z.strictObject({ type: z.literal("job.adopted"), ...aboutJob, watcher: processIdentity });

/** After a job's end, this stops its shell hooks. */
export const jobStopRequested = z.strictObject({
  type: z.literal("job.stop_requested"),
  ...aboutJob,
  reason: z.enum(["cancelled", "timeout", "max_output"]),
  /** The time between SIGTERM and SIGKILL. */
  graceMs: z.number(),
});

export const jobEnded = z.strictObject({
  type: z.literal("job.ended"),
  ...aboutJob,
  status: z.enum(["completed", "failed", "cancelled"]),
  reason: z.enum(["success", "error", "max_turns", "budget", "timeout", "cancelled", "lost", "not_started"]),
  /** When the program ended, which is earlier than the commit if nobody was watching. */
  endedAt: z.string(),
  exitCode: z.optional(z.int()),
  termination: z.optional(z.enum(["graceful", "forced"])),
  /** The text is herdbook's own. What a program printed may hold secrets, and stays in its output files. */
  error: z.optional(z.string()),
  /** The process that was starting it stopped before its program ran. Nothing was wrong with the job itself. */
  wasInterrupted: z.optional(z.literal(true)),
  apiError: z.optional(z.strictObject({ kind: z.string(), status: z.optional(z.int()) })),
  sessionId: z.optional(z.string()),
  usage: z.optional(usage),
  deniedTools: z.optional(z.array(z.string())),
  /** The worker that reported this end. */
  worker: z.optional(z.string()),
});

export type Tokens = z.infer<typeof tokens>;
export type Usage = z.infer<typeof usage>;
export type JobSession = z.infer<typeof session>;
export type JobStarted = z.infer<typeof jobStarted>;
export type JobStopRequested = z.infer<typeof jobStopRequested>;
export type JobEnded = z.infer<typeof jobEnded>;
export type ExitReason = JobEnded["reason"];
export type JobStatus = "running" | JobEnded["status"];
/** How a job ended, without the fields that identify the job. */
export type JobOutcome = Omit<JobEnded, "type" | "status" | keyof typeof aboutJob>;
export type RetryPolicy = z.infer<typeof retryPolicy>;
export type HookOutline = z.infer<typeof hookOutline>;
export type Remote = z.infer<typeof remote>;
