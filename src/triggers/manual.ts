import { sourceOf, type WorkSource } from "../config/work-source.js";
import { JobStartError } from "../errors/fleet.js";
import { BudgetReachedError, WorkSourceError } from "../errors/work.js";
import type { SkipReason } from "../events/fleet.js";
import type { Fleet } from "../jobs/fleet.js";
import { type JobModifications, planFork } from "../jobs/fork.js";
import { launch } from "../jobs/launch.js";
import { type JobPlan, type JobRequest, planJob } from "../jobs/plan.js";
import type { Job } from "../projections/job.js";
import { Intake, type Started } from "./work/intake.js";

export type TriggerRequest = Omit<JobRequest, "agent" | "trigger"> & { bypassLimit?: boolean };

/** Its work source is asked, unless the caller says what the job is to do. */
export function triggerJob(fleet: Fleet, agentName: string, request: TriggerRequest): Promise<Started> {
  const agent = fleet.agent(agentName);
  const { bypassLimit, schedule, prompt, workItems } = request;
  const isSpecified = workItems !== undefined || (prompt !== undefined && schedule === undefined);
  const makePlan = () => ({
    ...planJob(fleet.store, { ...request, agent, trigger: "manual" }, fleet.env),
    bypassLimit,
  });
  return fleet.underWay(start(fleet, makePlan, isSpecified ? undefined : sourceOf(agent.config, schedule)));
}

export function forkJob(
  fleet: Fleet,
  jobId: string,
  changes: JobModifications,
  bypassLimit?: boolean,
): Promise<Started> {
  return fleet.underWay(
    start(fleet, () => ({ ...planFork(fleet.store, fleet.loaded, jobId, changes, fleet.env), bypassLimit })),
  );
}

async function start(fleet: Fleet, makePlan: () => JobPlan, source?: WorkSource): Promise<Started> {
  await fleet.watcher.adoptOrphans();
  const plan = makePlan();
  await fleet.record({ asSupervisor: false });
  try {
    const started = source
      ? await new Intake(fleet).startNow(source, plan)
      : { job: (await launch(fleet, plan)) as Job, plan };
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
