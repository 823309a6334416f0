import { RETRY } from "./config.js";

/** What a fleet's events promise and have not yet delivered, each as a phrase. */
export function workOwed(events) {
  const byJob = Map.groupBy(events, ({ jobId }) => jobId);
  const starts = events.filter(({ type }) => type === "job.started");
  const eventOf = ({ jobId }, wanted) => byJob.get(jobId).find(({ type }) => type === wanted);
  const [answered, triedAgain] = [new Set(), new Set(starts.map(({ retryOf }) => retryOf))];
  const owed = [];

  for (const start of starts) {
    const { jobId, agent, trigger, deliveryId, retry, remote, hooks = [] } = start;
    const end = eventOf(start, "job.ended");
    // The schedule always has another job coming. One that never ends is a fault of another name.
    if (!end && agent !== "ticker") owed.push(`the end of ${jobId}`);
    if (!end?.wasInterrupted) answered.add(deliveryId);
    if (!end) continue;
    // A delivery goes back to the queue instead. The caller of a manual job here is the process that died.
    const isRepeated = end.wasInterrupted && !deliveryId && (trigger !== "manual" || remote);
    const isRetried = RETRY.exit_codes.includes(end.exitCode) && retry?.attempt < RETRY.max_attempts;
    if ((isRepeated || isRetried) && !triedAgain.has(jobId)) owed.push(`another try at ${jobId}`);
    const hookEnds = byJob.get(jobId).filter(({ type, status }) => type === "hook.ended" && status !== "interrupted");
    for (const { id } of hooks) if (!hookEnds.some(({ hook }) => hook === id)) owed.push(`the hook ${jobId}/${id}`);
  }
  for (const { type, deliveryId } of events)
    if (type === "webhook.received" && !answered.has(deliveryId)) owed.push(`a job for ${deliveryId}`);
  return owed;
}
