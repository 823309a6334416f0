import { Mask } from "../adapters/mask.js";
import type { ExitReason, JobStarted, JobStatus, Tokens, Usage } from "../events/job.js";
import type { Runtime } from "../events/runtime.js";
import { durationMsOf, itemIdsOf, type Job, statusOf } from "../projections/job.js";
import { sumTokens } from "../runtimes/usage.js";
import type { FleetStore } from "../state/fleet-store.js";
import { withFile } from "../store/disk.js";
import { lastMessageOf } from "./outcome.js";
import { OutputTail } from "./output.js";
import { type RemoteState, remoteStateOf } from "./phase.js";
import { promptOf } from "./prompt.js";

export interface TokenUsage {
  input_tokens: number;
  output_tokens: number;
  cache_read_input_tokens: number;
  cache_creation_input_tokens: number;
}

/** What this job used, leaving out earlier jobs of its chat session. */
export interface JobUsage extends TokenUsage {
  per_model: Record<string, TokenUsage>;
  num_turns: number | null;
  total_cost_usd: number | null;
}

/** A job, under herdctl's field names. */
export interface JobMetadata {
  id: string;
  agent: string;
  schedule: string | null;
  trigger_type: JobStarted["trigger"];
  status: JobStatus;
  exit_reason: ExitReason | null;
  exit_code: number | null;
  error: string | null;
  runtime: Runtime;
  working_directory: string;
  /** The worker that the job is or was assigned to. */
  worker: string | null;
  /** A remote job's state while its `status` is `running`. */
  remote_state: RemoteState | null;
  session_id: string | null;
  forked_from: string | null;
  /** The failed job that this one tries again. */
  retry_of: string | null;
  /** The ids of its work items. */
  work_items: string[];
  started_at: string;
  /** When it was assigned, set only while a worker has it. After its end, `duration_seconds` says how long it ran. */
  assigned_at?: string;
  finished_at: string | null;
  duration_seconds: number | null;
  /** As written in the config, with its variables unfilled. */
  prompt: string | null;
  /** The start of the agent's last message, or a command's last line. */
  summary: string | null;
  output_file: string;
  usage: JobUsage | null;
  denied_tools: string[];
}

const LONGEST_SUMMARY = 500;
const STDERR_LOOK_BACK_BYTES = 1024 * 1024;

export function metadataOf(store: FleetStore, job: Job): JobMetadata {
  const summary = job.end && lastOutputOf(store, job, ["assistant", "stdout"]);
  return Object.assign(recordedMetadataOf(store, job), {
    summary: summary ?? null,
    prompt: promptOf(store, job.start) ?? null,
  });
}

/** Without the summary, which has to be read from the job's output. */
export function recordedMetadataOf(store: FleetStore, job: Job): JobMetadata {
  const { start, end } = job;
  const durationMs = durationMsOf(job);
  return {
    id: start.jobId,
    agent: start.agent,
    schedule: start.schedule ?? null,
    trigger_type: start.trigger,
    status: statusOf(job),
    exit_reason: end?.reason ?? null,
    exit_code: end?.exitCode ?? null,
    error: end?.error ?? null,
    runtime: start.runtime,
    working_directory: job.assignment?.directory ?? start.cwd,
    worker: job.assignment?.worker ?? null,
    remote_state: remoteStateOf(store, job) ?? null,
    session_id: (end ? end.sessionId : start.session?.id) ?? null,
    forked_from: start.forkedFrom ?? null,
    retry_of: start.retryOf ?? null,
    work_items: itemIdsOf(start),
    started_at: job.startedAt,
    ...(job.assignment && !job.end && { assigned_at: job.assignment.at }),
    finished_at: end?.endedAt ?? null,
    duration_seconds: durationMs === undefined ? null : durationMs / 1000,
    prompt: start.prompt ?? null,
    summary: null,
    output_file: store.folderOf(start.jobId).stdout,
    usage: end?.usage ? usageOf(end.usage) : null,
    denied_tools: [...(end?.deniedTools ?? [])],
  };
}

/** The recorded error plus the last line of stderr, which the ledger omits. `mask` is applied before truncation. */
export function explainFailure(store: FleetStore, job: Job, mask?: Mask): string {
  const { reason, error = "It was cancelled" } = job.end ?? {};
  const lastError =
    (reason === "error" || reason === "not_started") &&
    (mask ? maskedLastError(store, job, mask) : lastOutputOf(store, job, ["stderr"]));
  const recorded = mask ? mask.text(error) : error;
  return lastError ? `${recorded}: ${lastError}` : recorded;
}

function maskedLastError(store: FleetStore, job: Job, mask: Mask): string | undefined {
  const { stderr } = store.folderOf(job.start.jobId);
  const text = withFile(store.host.disk, stderr, (file) => mask.tail(file, STDERR_LOOK_BACK_BYTES).trimEnd());
  return text
    ?.slice(text.lastIndexOf("\n") + 1)
    .trim()
    .slice(0, LONGEST_SUMMARY);
}

/** An agent's last message, or the end of a command's stdout. */
export async function finalOutputOf(store: FleetStore, job: Job, mostBytes: number, mask = new Mask([])) {
  const message = await lastMessageOf(store, job);
  if (message !== undefined) return { text: mask.text(message), isWhole: true };
  const output = withFile(store.host.disk, store.folderOf(job.start.jobId).stdout, (file) => ({
    text: mask.tail(file, mostBytes),
    isWhole: file.info().size <= mostBytes,
  }));
  return output ?? { text: "", isWhole: true };
}

function lastOutputOf(store: FleetStore, job: Job, types: string[]): string | undefined {
  const [last] = new OutputTail(store, job).skipToEnd(
    1,
    true,
    ({ type, text }) => types.includes(type) && /\S/.test(text),
  );
  return last?.text.trim().slice(0, LONGEST_SUMMARY);
}

function usageOf(usage: Usage): JobUsage {
  const named = ({ input, output, cacheRead, cacheWrite }: Tokens): TokenUsage => ({
    input_tokens: input,
    output_tokens: output,
    cache_read_input_tokens: cacheRead,
    cache_creation_input_tokens: cacheWrite,
  });
  return {
    ...named(sumTokens(Object.values(usage.models))),
    per_model: Object.fromEntries(Object.entries(usage.models).map(([model, tokens]) => [model, named(tokens)])),
    num_turns: usage.turns ?? null,
    total_cost_usd: usage.costUsd ?? null,
  };
}
