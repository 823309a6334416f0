import { commonKey } from "../../projections/keys.js";
import { describeLease, isLive } from "../../projections/leases.js";
import { describeActor, describeEntry } from "../history/describe.js";
import type { Causes } from "./causes.js";

const MOST_WAITS = 20;

export function explainLease(causes: Causes, leaseId: string): string[] {
  const own = causes.addLease(leaseId);
  const [first, last] = [own[0], own.at(-1)];
  const summary: string[] = [];
  if (first?.event.type === "lease.claimed") {
    const { jobId, eventId, displaced = [] } = first.event;
    summary.push(`${describeEntry(first)}, through ${describeActor(first.commit.by)}.`);
    for (const old of displaced) causes.addLease(old.leaseId);
    if (jobId) causes.addJob(jobId);
    if (eventId) causes.add(causes.find("dispatch", commonKey.submission(eventId)));
  }

  const key = commonKey.lease(leaseId);
  const waits = causes.add([
    ...causes.find("fleet", key).take(MOST_WAITS),
    ...causes.find("dispatch", key).take(MOST_WAITS),
  ]);
  const waiters = waits.map(({ event }) =>
    "schedule" in event ? `${event.agent}/${event.schedule}` : "eventId" in event && event.eventId,
  );
  if (waiters.length > 0) summary.push(`It kept these waiting: ${[...new Set(waiters)].join(", ")}.`);

  const { state, evidence } = causes.ledgers.claims.read();
  const lease = state.leases.get(leaseId);
  if (!lease) return last ? [...summary, `${describeEntry(last)}.`] : summary;
  const lapse = lease.holder ? "Its process is gone" : "It has expired";
  return [
    ...summary,
    isLive(lease, evidence)
      ? `It is live: ${describeLease(lease)}.`
      : `${lapse}, so it blocks nobody. \`fleet claims --sweep\` clears it.`,
  ];
}
