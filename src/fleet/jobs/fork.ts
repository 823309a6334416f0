import { type Environment, fillPrompt } from "../../config/environment.js";
import type { LoadedAgent, LoadedFleet } from "../../config/types.js";
import { JobForkError } from "../../errors/fleet.js";
import type { JobStarted } from "../../events/job.js";
import { workerNamed } from "../../projections/cluster.js";
import { transcriptOf } from "../sessions/containers.js";
import type { FleetStore } from "../store.js";
import { requireJob } from "./history.js";
import type { JobPlan } from "./plan.js";
import { planJob } from "./plan.js";
import { promptOf } from "./prompt.js";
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
  const { start, end, assignment } = requireJob(store, jobId);
  const agent = loaded.agents.get(start.agent);
  if (!agent)
    throw new JobForkError(jobId, "agent_not_found", {
      message: `its agent "${start.agent}" is no longer in the fleet.`,
    });

  const plan = planLike(store, agent, start, "fork", changes, env);
  plan.facts.forkedFrom = jobId;

  const sessionId = end ? end.sessionId : start.session?.id;
  const { remote } = plan.facts;
  const hasSession = sessionId !== undefined || (!end && start.runtime !== "command");
  if (remote && hasSession) {
    if (!assignment || !workerNamed(store.ledger.read().workers, assignment.worker))
      throw new JobForkError(jobId, "no_session", { message: "no worker has a transcript of it." });
    return {
      ...plan,
      facts: { ...plan.facts, remote: { ...remote, worker: assignment.worker, from: { sessionId, fork: true } } },
    };
  }
  if (!end && start.session && !sessionId) {
    throw new JobForkError(jobId, "no_session", { message: "its session is not known until it ends." });
  }
  if (!sessionId) return plan;
  const { runtime } = agent.config;
  if (!transcriptOf(store, agent.config, sessionId, { cwd: plan.facts.cwd, env })) {
    throw new JobForkError(jobId, "no_session", {
      message: end
        ? `the ${runtime} runtime has no transcript of its session ${sessionId}.`
        : "it has only just started, and has saved no conversation yet.",
    });
  }
  return { ...plan, from: { sessionId, fork: true } };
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
  const isRemote = Boolean(agent.config.runs_on);
  const keepsDirectory = start.lease || start.cwd !== (agent.config.working_directory ?? process.cwd());
  const plan = planJob(
    store,
    {
      agent,
      trigger,
      schedule: changes.schedule ?? (hasSchedule ? start.schedule : undefined),
      prompt: keepsPrompt ? (isRemote ? promptOf(store, start) : filledPrompt(store, start, env)) : changes.prompt,
      writtenPrompt: keepsPrompt ? start.prompt : undefined,
      workItems: changes.workItems ?? (start.workItems as WorkItem[] | undefined),
      workingDirectory: isRemote ? start.remote?.directory : (keepsDirectory && start.cwd) || undefined,
      resume: false,
    },
    env,
  );
  if (keepsPrompt && isRemote && plan.prompt === start.prompt) plan.facts.promptHasVariables = start.promptHasVariables;
  if (keepsPrompt && start.promptInFolderOf && !isRemote)
    Object.assign(plan.facts, { prompt: undefined, promptInFolderOf: start.promptInFolderOf });
  return plan;
}

function filledPrompt(store: FleetStore, start: JobStarted, env: Environment): string | undefined {
  const { jobId, promptHasVariables } = start;
  const prompt = promptOf(store, start);
  if (!promptHasVariables) return prompt;
  return fillPrompt(prompt, env, (fault) => {
    throw new JobForkError(jobId, "unknown", { message: `${fault}.` });
  });
}
