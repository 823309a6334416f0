import { dropRetry } from "../commands/endings.js";
import { pause } from "../common/clock.js";
import { retryPolicy } from "../config/policies.js";
import { InvalidArgumentError, toError } from "../errors/base.js";
import { JobForkError } from "../errors/fleet.js";
import { WorkItemTakenError } from "../errors/work.js";
import type { FleetEventOf } from "../events/fleet.js";
import { isWantOfRoom } from "../jobs/admission.js";
import type { Fleet } from "../jobs/fleet.js";
import { planLike } from "../jobs/fork.js";
import { lastOfItem } from "../jobs/item-history.js";
import { launch } from "../jobs/launch.js";
import { type JobPlan, siteOf } from "../jobs/plan.js";
import type { Job } from "../projections/job.js";
import { itemIdsOf } from "../projections/job.js";
import { watchedJob } from "../projections/running-jobs.js";
import { isEnabled } from "../projections/schedule.js";
import { requireJob } from "../state/job-history.js";

type Planned = FleetEventOf<"retry.planned">;

const POLL_MS = 100;

/** Starts those that are due and have room. The rest stay planned. */
export async function startDueRetries(fleet: Fleet): Promise<void> {
  for (const planned of fleet.store.ledger.read().retries ?? []) {
    if (!fleet.leavesAlone(planned)) await startIfDue(fleet, planned);
  }
}

/** The job that tries this one again, once it has started. Without a supervisor, it is this process that starts it. */
export async function nextAttempt(
  fleet: Fleet,
  jobId: string,
  signal: AbortSignal,
  onWait?: (reason: string) => void,
): Promise<Job | undefined> {
  for (let told: string | undefined; !signal.aborted; await pause(fleet.store.host.clock, POLL_MS)) {
    const { retry } = requireJob(fleet.store, jobId);
    if (retry?.type === "retry.started") return requireJob(fleet.store, retry.nextJobId);
    if (retry?.type !== "retry.planned" || !fleet.store.ledger.read().retries?.some((each) => each.jobId === jobId))
      break;
    const obstacle = await fleet.underWay(startIfDue(fleet, retry));
    if (obstacle && obstacle !== told) onWait?.(obstacle);
    told = obstacle;
  }
  return undefined;
}

/** Says why, if it is due and has no room. */
async function startIfDue(fleet: Fleet, planned: Planned): Promise<string | undefined> {
  const { ledger, host } = fleet.store;
  const { jobId } = planned;
  // Its hooks come first, so that they see the workspace and leave the labels as the failure did.
  if (Date.parse(planned.dueAt) > host.clock.now() || watchedJob(ledger.read(), jobId)) return;
  const drop = async (detail: string) => void (await ledger.commit((state) => dropRetry(state, jobId, detail)));
  try {
    const plan = planRetry(fleet, planned);
    await (typeof plan === "string" ? drop(plan) : launch(fleet, plan));
    return undefined;
  } catch (error) {
    if (isWantOfRoom(error)) return toError(error).message;
    if (error instanceof WorkItemTakenError) return drop(`${error.jobId} has had its work item since`);
    if (error instanceof JobForkError || error instanceof InvalidArgumentError)
      return drop("its prompt can no longer be put together");
    throw error;
  }
}

/** The plan, or why there is to be none. */
function planRetry({ store, loaded, env }: Fleet, { jobId, attempt, schedule }: Planned): JobPlan | string {
  const { start } = requireJob(store, jobId);
  const agent = loaded.agents.get(start.agent);
  if (!agent) return "its agent is no longer in the fleet";
  if (attempt > (retryPolicy(agent.config, attempt)?.maxAttempts ?? 0))
    return "the config no longer allows that attempt";
  if (schedule !== undefined) {
    const outline = agent.outline.schedules.find(({ name }) => name === schedule);
    const memory = store.ledger.read().agents.get(start.agent)?.schedules.get(schedule);
    if (!outline || !isEnabled(memory, outline)) return "its schedule has been disabled or removed";
  }

  const plan = planLike(store, agent, start, "retry", {}, env);
  const checkItems = () => {
    for (const itemId of itemIdsOf(start)) {
      const holder = lastOfItem(store, itemId)?.event.jobId ?? jobId;
      if (holder !== jobId) throw new WorkItemTakenError(itemId, holder);
    }
  };
  return siteOf(agent).asRetry({ ...plan, facts: { ...plan.facts, retryOf: jobId }, attempt, checkItems }, start);
}
