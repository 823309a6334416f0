import type { StartRequest } from "../commands/admission.js";
import { PlanOutdated } from "../commands/jobs.js";
import { refuseEarly } from "./early-checks.js";
import type { Fleet } from "./fleet.js";
import type { JobPlan, Started } from "./plan.js";
import { promptFault } from "./prompt.js";
import { JobStart } from "./start.js";

/**
 * Every job starts here. Returns an ended job if its program could not be run, and undefined if its start
 * request was not due. `makePlan` is called again if the config or the budget changes before the start is recorded.
 */
export async function launch(fleet: Fleet, makePlan: () => JobPlan | undefined): Promise<Started | undefined> {
  for (;;) {
    try {
      const { loaded } = fleet;
      const requested = makePlan();
      if (!requested) return undefined;
      await refuseEarly(fleet, requested);
      const plan = requested.request.kind === "schedule" ? asOccurrence(requested, requested.request) : requested;
      const job = await new JobStart(fleet, plan, loaded).run();
      return job && { job, plan };
    } catch (error) {
      if (!(error instanceof PlanOutdated)) throw error;
      await fleet.catchUpWithSupervisor();
    }
  }
}

/** An occurrence whose prompt is too long is still recorded, as a job that could not start. */
function asOccurrence(plan: JobPlan, request: Extract<StartRequest, { kind: "schedule" }>): JobPlan {
  const counted = { ...plan, request: { ...request, occurrence: plan.occurrence?.() } };
  const obstacle = promptFault(plan);
  return obstacle
    ? { ...counted, obstacle, facts: { ...plan.facts, prompt: undefined, workItems: undefined } }
    : counted;
}
