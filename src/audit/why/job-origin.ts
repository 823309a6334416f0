import prettyMs from "pretty-ms";
import type { Job } from "../../projections/job.js";
import { fleetKey } from "../../projections/keys.js";
import { isSameDelivery } from "../../projections/queue.js";
import { spendsOccurrence } from "../../projections/schedule.js";
import type { Search } from "../../store/ledger.js";
import { describeActor } from "../history/describe.js";
import type { Causes, FleetEntry } from "./causes.js";

/** A job that starts within this long of its due time is not reported as late. */
const ON_TIME_MS = 5000;

/** Why a job started when it did. `first` is its first event. */
export function explainOrigin(causes: Causes, { start }: Job, first: FleetEntry | undefined): string[] {
  const { jobId, agent, schedule = "", deliveryId, forkedFrom, retryOf, retry } = start;
  const subject = `${jobId} of ${agent}`;
  if (!first || start.imported) return [`${subject} was run by herdctl (${start.trigger}), which kept no causes.`];
  const scheduleKey = fleetKey.schedule(agent, schedule);
  if (deliveryId !== undefined) {
    const [received = first] = causes.add(
      [...causes.find("fleet", fleetKey.webhook(deliveryId), { before: first.offset })].filter(
        ({ event }) => event.type === "webhook.received" && isSameDelivery(event, start),
      ),
    );
    return [
      `${subject} ran because its schedule ${schedule} received the delivery ${deliveryId}.`,
      ...waitsAmong(causes, scheduleKey, { from: received.offset, before: first.offset }),
    ];
  }
  if (retryOf) {
    causes.addJob(retryOf);
    const ends = causes.find("fleet", fleetKey.job(retryOf), { before: first.offset });
    if ([...ends].some(({ event }) => event.type === "job.ended" && event.wasInterrupted))
      return [`${subject} takes the place of ${retryOf}, whose start was interrupted before its program ran.`];
    return [
      `${subject} is attempt ${retry?.attempt} of ${retry?.maxAttempts}, after ${retryOf} failed in a way that can pass.`,
    ];
  }
  if (first.event.type === "schedule.fired") {
    return [
      `${subject} ran because its schedule ${schedule} came due.`,
      ...waitsAmong(causes, scheduleKey, { before: first.offset }),
      ...lateness(causes, scheduleKey, first, first.event),
    ];
  }
  if (start.trigger === "schedule")
    return [
      `${subject} ran because its schedule ${schedule} came due, and there was a free slot for another work item.`,
    ];
  if (forkedFrom) causes.addJob(forkedFrom);
  return [
    `${subject} was ${forkedFrom ? `forked from ${forkedFrom}` : "started"} by ${describeActor(first.commit.by)}.`,
  ];
}

/** What the schedule waited for in that part of the ledger, back to its last occurrence. Oldest first. */
function waitsAmong(causes: Causes, scheduleKey: string, search: Search): string[] {
  const waits: string[] = [];
  for (const entry of causes.find("fleet", scheduleKey, search)) {
    if (spendsOccurrence(entry.event)) break;
    if (entry.event.type === "webhook.received") continue;
    causes.add([entry]);
    causes.addObstacles(entry);
    const wait = describeWait(entry);
    if (wait) waits.unshift(wait);
  }
  return waits;
}

function describeWait({ event }: FleetEntry): string | undefined {
  if (event.type === "schedule.backed_off")
    return `It held back until ${event.until}, after ${event.failures} failures in a row.`;
  if (event.type !== "schedule.skipped") return undefined;
  const { reason, detail, blocker, running } = event;
  if (detail) return `It waited for its ${reason === "budget_reached" ? "budget" : "work source"}: ${detail}.`;
  if (blocker) return `It waited for the claim of "${blocker.owner}" (${blocker.leaseId}).`;
  return `It waited for ${running?.join(", ") ?? "the schedule to be enabled"}.`;
}

function lateness(
  causes: Causes,
  scheduleKey: string,
  fired: FleetEntry,
  { dueAt, missed }: { dueAt: string; missed: number },
): string[] {
  const lateMs = Date.parse(fired.commit.at) - Date.parse(dueAt);
  const sentences = [
    ...(lateMs > ON_TIME_MS ? [`It started ${prettyMs(lateMs, { unitCount: 2, secondsDecimalDigits: 0 })} late.`] : []),
    ...(missed > 0 ? [`It stands for ${missed} more that got no run of their own.`] : []),
  ];
  if (sentences.length === 0) return sentences;

  const [started] = causes.find("fleet", fleetKey.type("supervisor.started"), { before: fired.offset });
  if (!started) return sentences;
  for (const { event } of causes.find("fleet", scheduleKey, { from: started.offset, before: fired.offset })) {
    if (spendsOccurrence(event)) return sentences;
  }
  const stopped = causes.find("fleet", fleetKey.type("supervisor.stopped"), { before: started.offset + 1 });
  causes.add([started, ...stopped.take(1)]);
  return [...sentences, "It was the schedule's first run since the supervisor started."];
}
