import type { FleetEvent, FleetEventOf } from "../events/fleet.js";
import { FINAL_LABELS } from "../events/hook-events.js";
import { withOwed } from "./cluster.js";
import { agentOf, type FleetState, scheduleOf } from "./fleet-state.js";
import { evolveJob, firingOf, isFirstAttempt, isSettled, itemIdsOf, type Job } from "./job.js";
import { withoutDelivery } from "./queue.js";
import { watchedJob } from "./running-jobs.js";
import { forgetFailures, markRun } from "./schedule.js";
import { chargeOf, withCharge } from "./spend.js";

/** Applies a job's event to the job, and its consequences to the agent, the schedule and the fleet. */
export function evolveJobs(
  state: FleetState,
  event: FleetEvent & { jobId: string },
  commit: { seq: number; at: string },
): void {
  const before = watchedJob(state, event.jobId);
  const job = evolveJob(before, event, commit);
  if (job && !before?.end) placeJob(state, job);
  if (event.type === "job.started" && event.deliveryId !== undefined) {
    state.inbox = withoutDelivery(state, event);
    markRun(scheduleOf(agentOf(state, event.agent), event.schedule ?? ""), commit.at, undefined);
  }
  if (event.type === "hook.ended" && job) rememberHook(state, job, event);
  if (job?.end && job.start.hooks) {
    const others = (state.settling ?? []).filter((other) => other !== before);
    state.settling = isSettled(job) ? others : [...others, job];
  }
}

function placeJob(state: FleetState, job: Job): void {
  const { jobId, schedule } = job.start;
  const agent = agentOf(state, job.start.agent);
  if (!job.end) {
    if (!state.jobs.has(jobId)) agent.running.push(jobId);
    state.jobs.set(jobId, job);
    return;
  }
  const { status, endedAt, error } = job.end;
  state.jobs.delete(jobId);
  agent.running = agent.running.filter((id) => id !== jobId);
  agent.totals ??= { completed: 0, failed: 0, cancelled: 0, costUsd: 0 };
  agent.totals[status]++;
  agent.totals.costUsd += job.end.usage?.costUsd ?? 0;
  const usd = chargeOf(job);
  for (const payer of usd > 0 && !job.start.imported ? [state, agent] : [])
    payer.spend = withCharge(payer.spend, Date.parse(endedAt), usd);
  if (job.end.reason === "lost") markItemsLost(state, job);
  if (job.end.wasInterrupted) requeueDelivery(state, job);
  if (job.assignment && !job.end.worker) state.workers = withOwed(state.workers, job.assignment.worker, jobId);
  if (job.start.imported && endedAt < (agent.lastEnd?.endedAt ?? "")) return;
  agent.lastEnd = { jobId, status, endedAt, error };
  const scheduleState =
    schedule === undefined
      ? undefined
      : firingOf(job.start)
        ? scheduleOf(agent, schedule)
        : agent.schedules.get(schedule);
  if (!scheduleState) return;
  if (firingOf(job.start)) scheduleState.lastError = error;
  if (status === "completed") forgetFailures(scheduleState);
  else if (status === "failed" && isFirstAttempt(job.start) && !job.start.imported && !job.end.wasInterrupted)
    scheduleState.failures = (scheduleState.failures ?? 0) + 1;
}

/** The delivery goes to the front of the queue, since it arrived before any that are waiting. */
function requeueDelivery(state: FleetState, { start: { agent, schedule = "", deliveryId }, startedAt }: Job): void {
  if (deliveryId === undefined) return;
  const waiting = { agent, schedule, deliveryId, at: startedAt, configPath: state.config?.configPath };
  state.inbox = [waiting, ...(state.inbox ?? [])];
}

function markItemsLost(state: FleetState, { start }: Job, labelFault?: string): void {
  const { jobId, agent } = start;
  for (const itemId of itemIdsOf(start)) {
    if (!state.lostItems?.some((item) => item.itemId === itemId))
      state.lostItems = [...(state.lostItems ?? []), { itemId, jobId, agent, labelFault }];
  }
}

function rememberHook(state: FleetState, job: Job, end: FleetEventOf<"hook.ended">): void {
  if (end.status === "skipped" || end.status === "interrupted" || end.status === "cancelled") return;
  // Track this by item and not by agent, since the next job's success says nothing about this job's item.
  if (end.hook === FINAL_LABELS) {
    if (end.status !== "succeeded") markItemsLost(state, job, end.detail);
    return;
  }
  const agent = agentOf(state, end.agent);
  const others = (agent.failedHooks ?? []).filter(({ hook }) => hook !== end.hook);
  agent.failedHooks = end.status === "succeeded" ? others : [...others, end];
}
