import { JobStartError } from "../errors/fleet.js";
import { BudgetReachedError, WorkSourceError } from "../errors/work.js";
import type { SkipReason } from "../events/fleet.js";
import type { Fleet } from "../jobs/fleet.js";
import { type JobModifications, planFork } from "../jobs/fork.js";
import { launch } from "../jobs/launch.js";
import type { JobOptions, JobPlan, Started } from "../jobs/plan.js";
import { planJob } from "../jobs/planning.js";
import { sourceOfPlan, startNextItem } from "./work/items.js";

export type TriggerRequest = Omit<JobOptions, "request" | "agent" | "trigger"> & { bypassLimit?: boolean };

/** Starts a manual job. It takes an item from the work source, unless the caller says what the job is to do. */
export function triggerJob(fleet: Fleet, agentName: string, options: TriggerRequest): Promise<Started> {
  const { bypassLimit, schedule, prompt, workItems } = options;
  const request = { kind: "manual", agent: fleet.agent(agentName).config.qualifiedName, bypassLimit } as const;
  const makePlan = () =>
    planJob(fleet.store, { ...options, request, agent: fleet.agent(request.agent), trigger: "manual" }, fleet.env);
  const isSpecified = workItems !== undefined || (prompt !== undefined && schedule === undefined);
  return fleet.underWay(start(fleet, makePlan, !isSpecified));
}

export function forkJob(
  fleet: Fleet,
  jobId: string,
  changes: JobModifications,
  bypassLimit?: boolean,
): Promise<Started> {
  return fleet.underWay(start(fleet, () => planFork(fleet, jobId, changes, bypassLimit), false));
}

async function start(fleet: Fleet, makePlan: () => JobPlan, mayAskSource: boolean): Promise<Started> {
  // Bad arguments are refused before anything is recorded.
  const hasSource = sourceOfPlan(makePlan()) !== undefined;
  await fleet.record({ asSupervisor: false });
  try {
    const started = (await (hasSource && mayAskSource
      ? startNextItem(fleet, makePlan)
      : launch(fleet, makePlan))) as Started;
    const { start, end } = started.job;
    if (end) throw new JobStartError(start.jobId, start.agent, `${end.error}.`);
    return started;
  } catch (error) {
    if (error instanceof BudgetReachedError || error instanceof WorkSourceError) {
      const { agentName: agent, code, detail } = error;
      await fleet.store.ledger.commit(() => [
        { type: "trigger.refused", agent, reason: code.toLowerCase() as SkipReason, detail },
      ]);
    }
    throw error;
  }
}
