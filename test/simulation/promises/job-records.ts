import { WORKERS } from "../site.js";

/** By job id: its events in the fleet's ledger as that finally stands, beside what really ran. */
export function jobRecordsIn(replays, machine) {
  const jobs = new Map();
  for (const event of eventsOf(replays.fleet)) {
    const { type, jobId, retryOf } = event;
    if (type === "job.started") {
      const run = machine.ran.find(({ id }) => id === jobId);
      const record = { start: event, events: [], run, earlier: jobs.get(retryOf), successors: [] };
      jobs.set(jobId, record);
      record.earlier?.successors.push(record);
    }
    // A repair says that it gives up the retries, deliveries and hooks that are left.
    if (type === "ledger.repaired") for (const job of jobs.values()) job.isWrittenOff = true;
    const job = jobs.get(jobId);
    job?.events.push(event);
    if (type === "job.ended") job.end = event;
    if (type === "job.stop_requested" && !job.end) job.wasStopped = true;
  }
  for (const name of ["fleet", ...WORKERS])
    for (const jobId of interruptedIn(replays[name])) jobs.get(jobId).wasInterrupted = true;
  for (const name of WORKERS) {
    const isRepaired = eventsOf(replays[name]).some(({ type }) => type === "ledger.repaired");
    for (const job of jobs.values()) job.isWrittenOff ||= isRepaired && job.end?.worker === name;
  }
  return jobs;
}

export function eventsOf({ entries }) {
  return entries.flatMap(({ commit }) => commit.events);
}

/** The jobs that had a wrapper and a start on record, and were later found never to have run. */
function interruptedIn({ entries }) {
  const gated = new Set();
  return entries.flatMap(({ commit: { events } }) => {
    const unrun = events.filter(({ jobId, reason }) => reason === "not_started" && gated.has(jobId));
    for (const { type, jobId, process } of events) if (type === "job.started" && process) gated.add(jobId);
    return unrun.map(({ jobId }) => jobId);
  });
}
