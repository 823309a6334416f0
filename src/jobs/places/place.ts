import type { Environment } from "../../config/home.js";
import type { JobStarted } from "../../events/job.js";
import type { Job } from "../../projections/job.js";
import type { FleetStore } from "../../state/fleet-store.js";
import type { JobOptions, JobPlan } from "../plan.js";

/** A plan that has yet to be given a directory and a chat session. */
export type Draft = Pick<JobPlan, "request" | "agent" | "prompt" | "env"> & { facts: Omit<JobPlan["facts"], "cwd"> };

/** All of a job's planning that depends on where it runs: here, or on a worker. */
export interface Place {
  /** Gives the draft its directory and its session. */
  complete(store: FleetStore, draft: Draft, options: JobOptions): JobPlan;
  /** The prompt to ask for, in order to repeat an earlier job. */
  promptOf(store: FleetStore, earlier: JobStarted, env: Environment): string | undefined;
  /** The directory to ask for, in order to repeat an earlier job. Undefined means the agent's own. */
  directoryOf(earlier: JobStarted): string | undefined;
  /** Changes the plan to continue from a copy of the original's conversation. */
  asFork(store: FleetStore, plan: JobPlan, original: Job): JobPlan;
  /** Changes the plan to start from the same session as the failed job did. */
  asRetry(plan: JobPlan, failed: JobStarted): JobPlan;
}
