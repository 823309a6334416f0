import { limitsOf } from "../../commands/admission.js";
import { budgetObstacle, inDollars } from "../../commands/budget.js";
import { listSome } from "../../errors/list-some.js";
import type { FleetEvent } from "../../events/fleet.js";
import type { JobEnded } from "../../events/job.js";
import { explainFailure } from "../../jobs/metadata.js";
import { orphansOf } from "../../jobs/orphans.js";
import { phaseOf } from "../../jobs/phase.js";
import { observeJob } from "../../jobs/queries.js";
import type { Job } from "../../projections/job.js";
import { itemIdsOf, pendingHook } from "../../projections/job.js";
import { retryOfJob } from "../../projections/queue.js";
import { watchedJob } from "../../projections/running-jobs.js";
import type { FleetStore } from "../../state/fleet-store.js";
import { recordedJob } from "../../state/job-history.js";
import { livingSupervisor } from "../../state/outline.js";
import { describeActor } from "../history/describe.js";
import { ALL_BUSY, describeEvent } from "../logs/describe.js";
import type { Causes, FleetEntry } from "./causes.js";
import { explainOrigin } from "./job-origin.js";

const FOLLOW_UPS = new Set<FleetEvent["type"]>([
  "hook.ended",
  "item.released",
  "item.closed",
  "output.pruned",
  "job.reported",
]);

export async function explainJob(causes: Causes, store: FleetStore, jobId: string): Promise<string[]> {
  const own = causes.addJob(jobId);
  if (!recordedJob(store, jobId))
    return [`The start of ${jobId} is not in the ledger, as after a repair. This is what is left of it.`];
  const job = await observeJob(store, jobId);
  const { lease } = job.start;
  const leaseEnd = lease && causes.addLease(lease.id).at(-1);
  const wasStolen = leaseEnd?.event.type === "lease.released" && leaseEnd.event.reason === "stolen";
  return [
    ...explainOrigin(causes, job, own[0]),
    ...grants(job),
    ...(wasStolen ? [`Its workspace was taken from it by ${describeActor(leaseEnd.commit.by)}.`] : []),
    ...placements(job, own),
    ...takeovers(job, own),
    ...(job.end ? ending(store, job, job.end, own) : [progress(store, job)]),
    ...followUps(store, job, own),
  ];
}

/** What followed its end: hooks, back-off, retries, work items and pruning. */
function followUps(store: FleetStore, job: Job, own: FleetEntry[]): string[] {
  const followUpEntries = own.filter(({ event }) => FOLLOW_UPS.has(event.type) || event.type === job.retry?.type);
  const { jobId, agent } = job.start;
  const backoff = own
    .flatMap(({ event, commit }) => (event.type === "job.ended" ? commit.events : []))
    .filter(({ type }) => type === "schedule.backed_off");
  const state = store.ledger.read();
  const pending = watchedJob(state, jobId) && job.end && pendingHook(job);
  const plannedRetry = retryOfJob(state, jobId);
  const budget = plannedRetry && budgetObstacle(state, agent, limitsOf(state, agent).budgets, store.host.clock.now());
  return [
    ...[...backoff, ...followUpEntries.map(({ event }) => event)].map((event) =>
      event.type === "output.pruned"
        ? "Its output has been pruned."
        : `${describeEvent(event)[1].replace(`${jobId}: the`, "The").replace(`${jobId} is`, "It is")}.`,
    ),
    ...(job.end?.wasInterrupted && job.start.deliveryId !== undefined && !job.stop
      ? ["Its delivery went back to the queue."]
      : []),
    ...(budget ? [`The next attempt waits, since ${budget}.`] : []),
    ...(pending ? [`The hook ${pending.title} has not ended.`] : []),
    ...(state.lostItems ?? [])
      .filter((item) => item.jobId === jobId)
      .map(({ itemId }) => `Its work item ${itemId} waits for \`herdbook items release\` or \`close\`.`),
  ];
}

function grants({ start }: Job): string[] {
  const items = start.process || start.remote ? itemIdsOf(start) : [];
  return [
    ...(items.length > 0 ? [`It was given the work item${items.length > 1 ? "s" : ""} ${listSome(items)}.`] : []),
    ...(start.budget ? [`Its budget allowed it ${inDollars(start.budget.capUsd)}.`] : []),
  ];
}

function placements({ start: { remote }, wait }: Job, own: FleetEntry[]): string[] {
  const sentences = own.flatMap(({ event }) => {
    if (event.type === "job.waiting")
      return event.detail && event.detail !== wait ? `It waited for a worker: ${event.detail}.` : [];
    if (event.type === "job.returned") return `${event.worker} gave it back unstarted.`;
    return event.type === "job.assigned" ? `The worker ${event.worker} claimed it, to run in ${event.directory}.` : [];
  });
  return [
    ...(remote?.worker ? [`Only ${remote.worker} could run it, as its transcript is there.`] : []),
    ...new Set(sentences),
  ];
}

/** Describes adoptions from a failed watcher. An adoption committed by the old watcher is a planned handover. */
function takeovers({ start }: Job, own: FleetEntry[]): string[] {
  if (start.remote) return [];
  let { pid } = start.watcher;
  return own.flatMap(({ event, commit }) => {
    if (event.type !== "job.adopted") return [];
    const before = pid;
    pid = event.watcher.pid;
    return commit.by.pid === before
      ? []
      : `Its watcher, pid ${before}, died or stopped acting, and ${describeActor(commit.by)} adopted it.`;
  });
}

function ending(store: FleetStore, job: Job, end: JobEnded, own: FleetEntry[]): string[] {
  const canceller = own.find(({ event }) => event.type === "job.stop_requested")?.commit.by;
  const how = end.termination === "forced" ? ", and had to be killed" : "";
  const verdict =
    end.status === "completed"
      ? "It completed."
      : end.status === "cancelled"
        ? `It was cancelled${canceller ? ` by ${describeActor(canceller)}` : ""}${how}.`
        : `It ${end.reason === "lost" ? "is lost, and is not run again" : "failed"}: ${explainFailure(store, job).replace(/\.$/, "")}.`;
  const isRecorded = recordedJob(store, end.jobId)?.end !== undefined;
  return isRecorded
    ? [verdict]
    : [verdict, "That is not in the ledger yet, since its watcher is gone. `herdbook start` records it."];
}

function progress(store: FleetStore, job: Job): string {
  const doing = job.stop ? `being stopped (${job.stop.reason})` : "running";
  const worker = job.assignment?.worker;
  const phase = phaseOf(store, job);
  if (phase !== "running" && !livingSupervisor(store, store.ledger.read()))
    return "The fleet is not running, so no worker is heard. `herdbook start` picks it up.";
  if (phase === "queued") return `It waits for a worker: ${job.wait ?? ALL_BUSY}.`;
  if (phase === "unreachable")
    return `Its worker, ${worker}, is unreachable. It keeps its slot until that reports, or \`herdbook cancel --force\` declares it lost.`;
  if (worker) return `It is ${doing} on ${worker}.`;
  return orphansOf(store, [job]).length > 0
    ? `It is ${doing}, and nobody is watching it. \`herdbook start\` adopts it.`
    : `It is ${doing}, watched by pid ${job.watcher.pid}.`;
}
