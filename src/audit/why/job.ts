import prettyMs from "pretty-ms";
import { budgetObstacle, inDollars, recordedBudgets } from "../../commands/budget.js";
import { listSome } from "../../errors/fleet.js";
import type { JobEnded } from "../../events/job.js";
import { remoteStateOf } from "../../fleet/cluster/roster.js";
import { recordedJob, take } from "../../fleet/jobs/history.js";
import { explainFailure } from "../../fleet/jobs/metadata.js";
import { orphansOf } from "../../fleet/jobs/orphans.js";
import { observeJob } from "../../fleet/jobs/queries.js";
import { ALL_BUSY, describeEvent } from "../../fleet/logs/describe.js";
import { livingSupervisor } from "../../fleet/outline.js";
import type { FleetStore } from "../../fleet/store.js";
import { watchedJob } from "../../projections/fleet.js";
import { isSameDelivery } from "../../projections/inbox.js";
import type { Job } from "../../projections/job.js";
import { itemIdsOf, pendingHook } from "../../projections/job.js";
import { fleetKey } from "../../projections/keys.js";
import { spendsOccurrence } from "../../projections/schedule.js";
import { describeActor } from "../history/describe.js";
import type { Causes, EntryOf } from "./causes.js";

type FleetEntry = EntryOf<"fleet">;

/** A start this soon after its time needs no explanation. */
const PUNCTUAL_MS = 5000;

export async function explainJob(causes: Causes, store: FleetStore, jobId: string): Promise<string[]> {
  const own = causes.addJob(jobId);
  if (!recordedJob(store, jobId))
    return [`The start of ${jobId} is not in the ledger, as after a repair. This is what is left of it.`];
  const job = await observeJob(store, jobId);
  const { lease } = job.start;
  const leaseEnd = lease && causes.addLease(lease.id).at(-1);
  const wasStolen = leaseEnd?.event.type === "lease.released" && leaseEnd.event.reason === "stolen";
  return [
    ...origin(causes, job, own),
    ...terms(job),
    ...(wasStolen ? [`Its workspace was taken from it by ${describeActor(leaseEnd.commit.by)}.`] : []),
    ...placements(job, own),
    ...handovers(job, own),
    ...(job.end ? ending(store, job, job.end, own) : [standing(store, job)]),
    ...sequels(store, job, own),
  ];
}

/** What was decided with its end, and what has followed. */
function sequels(store: FleetStore, job: Job, own: FleetEntry[]): string[] {
  const told = own.filter(
    ({ event }) =>
      /^(?:hook\.ended|item\.(?:released|closed)|output\.pruned|job\.reported)$/.test(event.type) ||
      event.type === job.retry?.type,
  );
  const { jobId } = job.start;
  const backoff = own
    .flatMap(({ event, commit }) => (event.type === "job.ended" ? commit.events : []))
    .filter(({ type }) => type === "schedule.backed_off");
  const state = store.ledger.read();
  const pending = watchedJob(state, jobId) && job.end && pendingHook(job);
  const { agent } = job.start;
  const isToRetry = state.retries?.some((retry) => retry.jobId === jobId);
  const budget = isToRetry && budgetObstacle(state, agent, recordedBudgets(state, agent), store.host.clock.now());
  return [
    ...[...backoff, ...told.map(({ event }) => event)].map((event) =>
      event.type === "output.pruned"
        ? "Its output has been pruned."
        : `${describeEvent(event)[1].replace(`${jobId}: the`, "The").replace(`${jobId} is`, "It is")}.`,
    ),
    ...(budget ? [`The next attempt waits, since ${budget}.`] : []),
    ...(pending ? [`The hook ${pending.title} has not ended.`] : []),
    ...(state.lostItems ?? [])
      .filter((item) => item.jobId === jobId)
      .map(({ itemId }) => `Its work item ${itemId} waits for \`herdbook items release\` or \`close\`.`),
  ];
}

function origin(causes: Causes, { start }: Job, own: FleetEntry[]): string[] {
  const { jobId, agent, schedule, forkedFrom, retryOf, retry } = start;
  const [first] = own;
  if (!first || start.imported)
    return [`${jobId} of ${agent} was run by herdctl (${start.trigger}), which kept no causes.`];
  const { deliveryId } = start;
  if (deliveryId !== undefined) {
    const received = [...causes.find("fleet", fleetKey.webhook(deliveryId), { before: first.offset })].filter(
      ({ event }) => event.type === "webhook.received" && isSameDelivery(event, start),
    );
    causes.add(received);
    return [
      `${jobId} of ${agent} ran because its schedule ${schedule} received the delivery ${deliveryId}.`,
      ...waitsBefore(causes, first, agent, schedule ?? "", (received[0] ?? first).offset),
    ];
  }
  if (retryOf) {
    causes.addJob(retryOf);
    return [
      `${jobId} of ${agent} is attempt ${retry?.attempt} of ${retry?.maxAttempts}, after ${retryOf} failed in a way that can pass.`,
    ];
  }
  if (first.event.type !== "schedule.fired") {
    if (forkedFrom) causes.addJob(forkedFrom);
    return [
      `${jobId} of ${agent} was ${forkedFrom ? `forked from ${forkedFrom}` : "started"} by ${describeActor(first.commit.by)}.`,
    ];
  }
  const { dueAt, missed } = first.event;
  const waits = waitsBefore(causes, first, agent, first.event.schedule);
  const lateMs = Date.parse(first.commit.at) - Date.parse(dueAt);
  const [supervisor] = causes.find("fleet", fleetKey.type("supervisor.started"), { before: first.offset });
  const wasDown = supervisor && (missed > 0 || lateMs > PUNCTUAL_MS) && isFirstFiringSince(causes, first, supervisor);
  if (wasDown)
    causes.add([
      supervisor,
      ...take(causes.find("fleet", fleetKey.type("supervisor.stopped"), { before: supervisor.offset + 1 }), 1),
    ]);
  return [
    `${jobId} of ${agent} ran because its schedule ${schedule} came due.`,
    ...waits,
    ...(lateMs > PUNCTUAL_MS
      ? [`It started ${prettyMs(lateMs, { unitCount: 2, secondsDecimalDigits: 0 })} late.`]
      : []),
    ...(missed > 0 ? [`It stands for ${missed} more that got no run of their own.`] : []),
    ...(wasDown ? ["It was the schedule's first run since the supervisor started."] : []),
  ];
}

function terms({ start }: Job): string[] {
  const items = start.process || start.remote ? itemIdsOf(start) : [];
  return [
    ...(items.length > 0 ? [`It was given the work item${items.length > 1 ? "s" : ""} ${listSome(items)}.`] : []),
    ...(start.budget ? [`Its budget allowed it ${inDollars(start.budget.capUsd)}.`] : []),
  ];
}

/** The skips since the schedule's last occurrence, or since an offset. */
function waitsBefore(causes: Causes, fired: FleetEntry, agent: string, schedule: string, from = 0): string[] {
  const waits: string[] = [];
  for (const entry of causes.find("fleet", fleetKey.schedule(agent, schedule), { from, before: fired.offset })) {
    const { event } = entry;
    if (spendsOccurrence(event)) break;
    if (event.type === "webhook.received") continue;
    causes.add([entry]);
    causes.addObstacles(entry);
    if (event.type === "schedule.backed_off")
      waits.unshift(`It held back until ${event.until}, after ${event.failures} failures in a row.`);
    if (event.type !== "schedule.skipped") continue;
    if (event.detail)
      waits.unshift(
        `It waited for its ${event.reason === "budget_reached" ? "budget" : "work source"}: ${event.detail}.`,
      );
    else if (event.blocker)
      waits.unshift(`It waited for the claim of "${event.blocker.owner}" (${event.blocker.leaseId}).`);
    else
      waits.unshift(
        event.running ? `It waited for ${event.running.join(", ")}.` : "It waited for the schedule to be enabled.",
      );
  }
  return waits;
}

function isFirstFiringSince(causes: Causes, fired: FleetEntry, { offset }: FleetEntry): boolean {
  if (fired.event.type !== "schedule.fired") return false;
  const key = fleetKey.schedule(fired.event.agent, fired.event.schedule);
  for (const { event } of causes.find("fleet", key, { from: offset, before: fired.offset })) {
    if (spendsOccurrence(event)) return false;
  }
  return true;
}

function placements({ start: { remote }, wait }: Job, own: FleetEntry[]): string[] {
  const steps = own.flatMap(({ event }) => {
    if (event.type === "job.waiting")
      return event.detail && event.detail !== wait ? `It waited for a worker: ${event.detail}.` : [];
    if (event.type === "job.returned") return `${event.worker} gave it back unstarted.`;
    return event.type === "job.assigned" ? `The worker ${event.worker} claimed it, to run in ${event.directory}.` : [];
  });
  return [
    ...(remote?.worker ? [`Only ${remote.worker} could run it, as its transcript is there.`] : []),
    ...new Set(steps),
  ];
}

/** A watcher that hands a job over commits that itself. */
function handovers({ start }: Job, own: FleetEntry[]): string[] {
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
  const asker = own.find(({ event }) => event.type === "job.stop_requested")?.commit.by;
  const how = end.termination === "forced" ? ", and had to be killed" : "";
  const verdict =
    end.status === "completed"
      ? "It completed."
      : end.status === "cancelled"
        ? `It was cancelled${asker ? ` by ${describeActor(asker)}` : ""}${how}.`
        : `It ${end.reason === "lost" ? "is lost, and is not run again" : "failed"}: ${explainFailure(store, job).replace(/\.$/, "")}.`;
  const isRecorded = recordedJob(store, end.jobId)?.end !== undefined;
  return isRecorded
    ? [verdict]
    : [verdict, "That is not in the ledger yet, since its watcher is gone. `herdbook start` records it."];
}

function standing(store: FleetStore, job: Job): string {
  const doing = job.stop ? `being stopped (${job.stop.reason})` : "running";
  const worker = job.assignment?.worker;
  const remoteState = remoteStateOf(store, job);
  if (remoteState && !livingSupervisor(store, store.ledger.read()))
    return "The fleet is not running, so no worker is heard. `herdbook start` picks it up.";
  if (remoteState === "queued") return `It waits for a worker: ${job.wait ?? ALL_BUSY}.`;
  if (remoteState === "running") return `It is ${doing} on ${worker}.`;
  if (remoteState)
    return `Its worker, ${worker}, is unreachable. It keeps its slot until that reports, or \`herdbook cancel --force\` declares it lost.`;
  return orphansOf(store, [job]).length > 0
    ? `It is ${doing}, and nobody is watching it. \`herdbook start\` adopts it.`
    : `It is ${doing}, watched by pid ${job.watcher.pid}.`;
}
