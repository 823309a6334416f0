import type { Environment } from "../config/home.js";
import type { LoadedAgent, LoadedFleet } from "../config/types.js";
import { JobForkError } from "../errors/fleet.js";
import type { JobStarted } from "../events/job.js";
import { pathNow } from "../projections/relocation.js";
import type { FleetStore } from "../state/fleet-store.js";
import { requireJob } from "../state/job-history.js";
import type { JobPlan } from "./plan.js";
import { planJob, siteOf } from "./plan.js";
import type { WorkItem } from "./work-items.js";

export interface JobModifications {
  prompt?: string;
  /** Its prompt and settings replace the original's. */
  schedule?: string;
  workItems?: WorkItem[];
}

/** A job like an earlier one, on its agent's current config, that goes on from a copy of its conversation. */
export function planFork(
  store: FleetStore,
  loaded: LoadedFleet,
  jobId: string,
  changes: JobModifications,
  env: Environment,
): JobPlan {
  const original = requireJob(store, jobId);
  const { start } = original;
  const agent = loaded.agents.get(start.agent);
  if (!agent)
    throw new JobForkError(jobId, "agent_not_found", {
      message: `its agent "${start.agent}" is no longer in the fleet.`,
    });

  const plan = planLike(store, agent, start, "fork", changes, env);
  plan.facts.forkedFrom = jobId;
  return siteOf(agent).asFork(store, plan, original);
}

/** A job that does what an earlier one did, apart from the changes. */
export function planLike(
  store: FleetStore,
  agent: LoadedAgent,
  start: JobStarted,
  trigger: "fork" | "retry",
  changes: JobModifications,
  env: Environment,
): JobPlan {
  const hasSchedule = start.schedule !== undefined && Object.hasOwn(agent.config.schedules, start.schedule);
  const keepsPrompt = changes.prompt === undefined && changes.schedule === undefined;
  const site = siteOf(agent);
  const directory = site.directoryOf(start);
  const request = {
    agent,
    trigger,
    schedule: changes.schedule ?? (hasSchedule ? start.schedule : undefined),
    ...(keepsPrompt ? { prompt: site.promptOf(store, start, env), recordedAs: start } : { prompt: changes.prompt }),
    workItems: changes.workItems ?? (start.workItems as WorkItem[] | undefined),
    workingDirectory: directory && pathNow(store.ledger.read(), directory, requireJob(store, start.jobId).seq),
    resume: false,
  };
  return planJob(store, request, env);
}
