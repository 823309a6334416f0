import { dropRetry } from "../commands/endings.js";
import { retryPolicy } from "../config/policies.js";
import { InvalidArgumentError } from "../errors/base.js";
import { JobForkError } from "../errors/fleet.js";
import { WorkItemTakenError } from "../errors/work.js";
import { planLike } from "../jobs/fork.js";
import { lastOfItem } from "../jobs/item-history.js";
import { placeFor } from "../jobs/planning.js";
import { isManual, itemIdsOf } from "../projections/job.js";
import { fleetKey } from "../projections/keys.js";
import type { QueuedRequest } from "../projections/queue.js";
import { requireJob } from "../state/job-history.js";
import type { RequestSource } from "./request-source.js";

/** The current config does not allow the retry. */
class RetryNotAllowed extends Error {}

/** Another attempt at a job that failed, or the same attempt at one whose start was interrupted. */
export const retries: RequestSource<Extract<QueuedRequest, { kind: "retry" }>> = {
  plan(fleet, request) {
    const { jobId, attempt } = request;
    const earlier = requireJob(fleet.store, jobId);
    const { start, end } = earlier;
    const agent = fleet.loaded.agents.get(start.agent);
    if (!agent) throw new RetryNotAllowed("its agent is no longer in the fleet");
    if (attempt > (retryPolicy(agent.config, attempt)?.maxAttempts ?? 1))
      throw new RetryNotAllowed("the config no longer allows that attempt");

    const plan = planLike(fleet, earlier, { request, agent, trigger: end?.wasInterrupted ? start.trigger : "retry" });
    const facts = { ...plan.facts, retryOf: jobId, retriesManual: isManual(start) || undefined };
    const checkItems = () => {
      for (const itemId of itemIdsOf(start)) {
        const holder = lastOfItem(fleet.store, itemId)?.event.jobId ?? jobId;
        if (holder !== jobId) throw new WorkItemTakenError(itemId, holder);
      }
    };
    return placeFor(agent).asRetry({ ...plan, facts, attempt, checkItems }, start);
  },

  // An agent that is only in the files, or in another program, can have jobs before this fleet has loaded it.
  isForOthers({ store, loaded }, { agent, jobId }) {
    if (loaded.agents.has(agent)) return false;
    const { seq } = requireJob(store, jobId);
    for (const { event, commit } of store.ledger.find(fleetKey.type("agent.removed"))) {
      if (commit.seq < seq) break;
      if (event.type === "agent.removed" && event.agent === agent) return false;
    }
    return true;
  },

  reasonToDrop(error) {
    if (error instanceof RetryNotAllowed) return error.message;
    if (error instanceof WorkItemTakenError) return `${error.jobId} has had its work item since`;
    const isPromptFault = error instanceof JobForkError || error instanceof InvalidArgumentError;
    return isPromptFault ? "its prompt can no longer be put together" : undefined;
  },

  drop: (state, { jobId }, detail) => dropRetry(state, jobId, detail),
  laneOf: ({ jobId }) => jobId,
};
