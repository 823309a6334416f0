import { DEFAULT_MAX_OUTPUT_BYTES } from "../adapters/processes/run-folder.js";
import type { Occurrence } from "../commands/schedules.js";
import { parseDuration } from "../config/duration.js";
import type { Environment } from "../config/home.js";
import { writtenText } from "../config/resolve-agent.js";
import { requireSchedule } from "../config/schedule-names.js";
import { parseSize } from "../config/size.js";
import type { LoadedAgent, Schedule } from "../config/types.js";
import { InvalidArgumentError } from "../errors/base.js";
import type { JobStarted } from "../events/job.js";
import type { InvocationRequest } from "../runtimes/program.js";
import type { FleetStore } from "../state/fleet-store.js";
import { here } from "./places/here.js";
import { onWorker } from "./places/on-worker.js";
import type { Site } from "./places/site.js";
import { recordedItems, type WorkItem } from "./work-items.js";

type PromptFacts = Pick<JobStarted, "prompt" | "promptHasVariables" | "promptInFolderOf">;

export interface JobRequest {
  agent: LoadedAgent;
  trigger: JobStarted["trigger"];
  schedule?: string;
  prompt?: string;
  /** What to record in place of `prompt`, where that has had variables filled in. */
  recordedAs?: PromptFacts;
  workItems?: WorkItem[];
  workingDirectory?: string;
  resume?: string | boolean | null;
}

export interface JobPlan {
  agent: LoadedAgent;
  /** What is recorded of the job, whether or not it can start. */
  facts: Pick<
    JobStarted,
    | "trigger"
    | "schedule"
    | "forkedFrom"
    | "retryOf"
    | "deliveryId"
    | keyof PromptFacts
    | "workItems"
    | "cwd"
    | "timeoutMs"
    | "maxOutputBytes"
    | "remote"
  >;
  /** What the program is given: the recorded prompt with its variables filled in. */
  prompt?: string;
  env: NodeJS.ProcessEnv;
  from?: InvocationRequest["from"];
  bypassLimit?: boolean;
  /** On a worker: what the coordinator has settled. */
  granted?: Pick<JobStarted, "jobId" | "budget">;
  /** On a worker, whose copy of the config lacks most hooks and all work sources: the variables that hold their tokens. */
  tokenVariables?: string[];
  /** Why its program cannot be run, where that is already known. */
  obstacle?: string;
  /** 1 unless it is a retry. */
  attempt?: number;
  /** Throws, under the ledger's lock, if its work items have been taken since they were chosen. */
  checkItems?(): void;
  /** Its work source offered its items, which says that they are free. */
  hasFreeItems?: boolean;
  /** Counting what was missed takes time, so it waits until the job is known to have its workspace. */
  occurrence?: () => Occurrence;
}

/** Settles what a job will be given, from its agent, its schedule and what the caller asked for. */
export function planJob(store: FleetStore, request: JobRequest, env: Environment): JobPlan {
  const { agent, trigger } = request;
  const { config } = agent;
  for (const key of ["schedule", "prompt", "workingDirectory"] as const) {
    const value = request[key];
    if (value !== undefined && (typeof value !== "string" || (key === "workingDirectory" && !value.trim()))) {
      throw new InvalidArgumentError(`${key} must be text, but is ${JSON.stringify(value)}.`);
    }
  }
  if (request.schedule !== undefined) requireSchedule(config.qualifiedName, agent.outline, request.schedule);
  const schedule = request.schedule === undefined ? undefined : config.schedules[request.schedule];
  const timeout = schedule?.timeout ?? config.timeout;
  const prompt = request.prompt ?? schedule?.prompt ?? config.default_prompt;
  const facts = {
    trigger,
    schedule: request.schedule,
    ...promptFacts(request, schedule, prompt),
    workItems: request.workItems && recordedItems(request.workItems),
    timeoutMs: timeout === undefined ? undefined : parseDuration(timeout),
    maxOutputBytes: parseSize(config.max_output ?? "") ?? DEFAULT_MAX_OUTPUT_BYTES,
  };
  const resume = request.resume === undefined ? schedule?.resume_session : request.resume;
  return siteOf(agent).place(store, { agent, facts, prompt, env }, { ...request, resume });
}

export function siteOf({ config }: LoadedAgent): Site {
  return config.runs_on ? onWorker : here;
}

/** No variable's value may enter the ledger. */
function promptFacts(request: JobRequest, schedule: Schedule | undefined, filled: string | undefined): PromptFacts {
  if (request.prompt !== undefined) {
    const { prompt, promptHasVariables, promptInFolderOf } = request.recordedAs ?? { prompt: request.prompt };
    return { prompt, promptHasVariables, promptInFolderOf };
  }
  const key = schedule?.prompt === undefined ? ["default_prompt"] : ["schedules", request.schedule ?? "", "prompt"];
  const prompt = writtenText(request.agent.written, key);
  return { prompt, promptHasVariables: prompt !== filled || undefined };
}
