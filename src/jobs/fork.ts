import { JobForkError } from "../errors/fleet.js";
import type { Job } from "../projections/job.js";
import { pathNow } from "../projections/relocation.js";
import { requireJob } from "../state/job-history.js";
import type { Fleet } from "./fleet.js";
import type { JobOptions, JobPlan } from "./plan.js";
import { placeFor, planJob } from "./planning.js";
import type { WorkItem } from "./work-items.js";

export interface JobModifications {
  prompt?: string;
  /** Its prompt and settings replace the original's. */
  schedule?: string;
  workItems?: WorkItem[];
}

/** Plans a job like an earlier one, with the agent's current config and a copy of the earlier conversation. */
export function planFork(fleet: Fleet, jobId: string, changes: JobModifications, bypassLimit?: boolean): JobPlan {
  const original = requireJob(fleet.store, jobId);
  const { start } = original;
  const agent = fleet.loaded.agents.get(start.agent);
  if (!agent)
    throw new JobForkError(jobId, "agent_not_found", {
      message: `its agent "${start.agent}" is no longer in the fleet.`,
    });

  const request = { kind: "manual", agent: start.agent, bypassLimit } as const;
  const plan = planLike(fleet, original, { request, agent, trigger: "fork" }, changes);
  plan.facts.forkedFrom = jobId;
  return placeFor(agent).asFork(fleet.store, plan, original);
}

/** A job that does what an earlier one did, apart from the changes. */
export function planLike(
  { store, env }: Fleet,
  { start, seq }: Job,
  basics: Pick<JobOptions, "request" | "agent" | "trigger">,
  changes: JobModifications = {},
): JobPlan {
  const hasSchedule = start.schedule !== undefined && Object.hasOwn(basics.agent.config.schedules, start.schedule);
  const keepsPrompt = changes.prompt === undefined && changes.schedule === undefined;
  const place = placeFor(basics.agent);
  const directory = place.directoryOf(start);
  const options = {
    ...basics,
    schedule: changes.schedule ?? (hasSchedule ? start.schedule : undefined),
    ...(keepsPrompt ? { prompt: place.promptOf(store, start, env), recordedAs: start } : { prompt: changes.prompt }),
    workItems: changes.workItems ?? (start.workItems as WorkItem[] | undefined),
    workingDirectory: directory && pathNow(store.ledger.read(), directory, seq),
    resume: false,
  };
  return planJob(store, options, env);
}
