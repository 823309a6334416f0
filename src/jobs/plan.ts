import type { StartRequest } from "../commands/admission.js";
import type { Occurrence } from "../commands/occurrences.js";
import type { LoadedAgent } from "../config/types.js";
import type { JobStarted } from "../events/job.js";
import type { Job } from "../projections/job.js";
import type { InvocationRequest } from "../runtimes/program.js";
import type { WorkItem } from "./work-items.js";

export type PromptFacts = Pick<JobStarted, "prompt" | "promptHasVariables" | "promptInFolderOf">;

export interface JobOptions {
  request: StartRequest;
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
  /** The start request that the job is for. */
  request: StartRequest;
  agent: LoadedAgent;
  /** What is recorded of the job, whether or not it can start. */
  facts: Pick<
    JobStarted,
    | "trigger"
    | "schedule"
    | "forkedFrom"
    | "retryOf"
    | "retriesManual"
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
  /** Set on a worker: the job id and budget that the coordinator decided. */
  granted?: Pick<JobStarted, "jobId" | "budget">;
  /** On a worker, whose copy of the config lacks most hooks and all work sources: the variables that hold their tokens. */
  tokenVariables?: string[];
  /** Why its program cannot be run, where that is already known. */
  obstacle?: string;
  /** 1 unless it is a retry. */
  attempt?: number;
  /** Throws, under the ledger's lock, if its work items have been taken since they were chosen. */
  checkItems?(): void;
  /** True if its work source offered its items, which means that they are free. */
  hasFreeItems?: boolean;
  /** Completes a schedule's start request once the workspace is free, since counting missed occurrences is slow. */
  occurrence?: () => Occurrence;
}

/** A job whose start is recorded, and its plan. */
export interface Started {
  job: Job;
  plan: JobPlan;
}
