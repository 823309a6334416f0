import { admit } from "../commands/admission.js";
import { pause } from "../common/clock.js";
import { withoutRepeats } from "../common/without-repeats.js";
import { toError } from "../errors/base.js";
import { WorkspaceOccupiedError } from "../errors/occupancy.js";
import { isCapacityError } from "../jobs/early-checks.js";
import type { Fleet } from "../jobs/fleet.js";
import { launch } from "../jobs/launch.js";
import type { JobPlan } from "../jobs/plan.js";
import type { Job } from "../projections/job.js";
import type { QueuedRequest } from "../projections/queue.js";
import { queueOf, retryOfJob } from "../projections/queue.js";
import { requireJob } from "../state/job-history.js";
import type { RequestSource } from "./request-source.js";
import { retries } from "./retries.js";
import { deliveries } from "./webhooks/deliveries.js";

const SOURCES: { [Kind in QueuedRequest["kind"]]: RequestSource<Extract<QueuedRequest, { kind: Kind }>> } = {
  retry: retries,
  delivery: deliveries,
};

const POLL_MS = 100;

/** Starts every queued request that may start, and drops those that never can. The rest stay. */
export async function drainQueue(fleet: Fleet, isHalted: () => boolean): Promise<void> {
  const blockedLanes = new Set<string>();
  for (const request of queueOf(fleet.store.ledger.read())) {
    if (isHalted()) return;
    const source = sourceOf(request);
    const lane = source.laneOf(request);
    if (blockedLanes.has(lane) || fleet.shouldSkip(request) || source.isForOthers?.(fleet, request)) continue;
    if (await startOrDrop(fleet, request)) blockedLanes.add(lane);
  }
}

/** Returns the job's retry once it has started. If there is no supervisor, this process starts the retry. */
export async function nextAttempt(
  fleet: Fleet,
  jobId: string,
  signal: AbortSignal,
  onWait?: (reason: string) => void,
): Promise<Job | undefined> {
  const { store } = fleet;
  const tell = withoutRepeats((reason: string) => onWait?.(reason));
  for (; !signal.aborted; await pause(store.host.clock, POLL_MS)) {
    // Read in this order, so that a retry that starts between the two reads is not mistaken for a dropped one.
    const planned = retryOfJob(store.ledger.read(), jobId);
    const { retry } = requireJob(store, jobId);
    if (retry?.type === "retry.started") return requireJob(store, retry.nextJobId);
    if (!planned) break;
    tell((await fleet.underWay(startOrDrop(fleet, { kind: "retry", ...planned })))?.message);
  }
  return undefined;
}

/** Returns undefined unless the request must wait. `message` is set if it waits for a slot, a budget or the like. */
async function startOrDrop(fleet: Fleet, request: QueuedRequest): Promise<{ message?: string } | undefined> {
  const { ledger, host } = fleet.store;
  const source = sourceOf(request);
  const drop = async (detail: string) => void (await ledger.commit((state) => source.drop(state, request, detail)));
  const admission = admit(ledger.read(), request, host.clock.now(), fleet.ownLimits(request.agent));
  if (admission.verdict === "gone") return undefined;
  if (admission.verdict === "drop") return drop(admission.detail);
  if (admission.verdict === "wait") return { message: admission.toError?.().message };
  let plan: JobPlan | undefined;
  try {
    return (await launch(fleet, () => (plan = source.plan(fleet, request)))) ? undefined : {};
  } catch (error) {
    if (error instanceof WorkspaceOccupiedError && plan) await source.onOccupied?.(fleet, plan, error);
    if (isCapacityError(error)) return toError(error);
    const detail = source.reasonToDrop(error);
    if (!detail) throw error;
    return drop(detail);
  }
}

function sourceOf(request: QueuedRequest): RequestSource<QueuedRequest> {
  return SOURCES[request.kind];
}
