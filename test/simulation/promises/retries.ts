import { RETRY } from "../config-file.js";
import { eventsOf } from "./job-records.js";

const RETRIED_AGENTS = ["ticker", "listener", "traveller"];

/** A job is tried again exactly when it is known to have failed in passing, or known not to have run. */
export function checkRetries(jobs, fleet, tally, insist) {
  const disabled = eventsOf(fleet).flatMap(({ type, agent }) => (type === "schedule.disabled" ? agent : []));
  for (const [jobId, job] of jobs) {
    const { start, end, run, successors } = job;
    insist(successors.length <= 1, () => `${jobId} was tried again ${successors.length} times over`);
    insist(runsUpTo(job) <= RETRY.max_attempts, () => `${jobId} was run ${runsUpTo(job)} of the same work`);
    const hasFailedInPassing = RETRIED_AGENTS.includes(start.agent) && RETRY.exit_codes.includes(end.exitCode);
    if (successors.length > 0) {
      insist(job.wasInterrupted || hasFailedInPassing, () => `${jobId} was tried again after ${end.reason}`);
      tally.add(run ? "tried again: a job that failed" : "tried again: a job that never ran");
      continue;
    }

    // A delivery goes back to the queue instead. The caller of a manual job here is the process that died.
    const isUnattended = start.trigger !== "manual" || start.remote;
    const isOwed = run
      ? hasFailedInPassing && runsUpTo(job) < RETRY.max_attempts
      : job.wasInterrupted && isUnattended && !start.deliveryId;
    const drop = job.events.find(({ type }) => type === "retry.dropped");
    const isCalledOff =
      drop && (drop.detail === "it was cancelled" || (start.schedule && disabled.includes(start.agent)));
    const isExcused = job.wasStopped || job.isWrittenOff || isCalledOff;
    insist(!isOwed || isExcused, () => `${jobId} ended as ${end.reason}, and was not tried again`);
  }
}

function runsUpTo(job) {
  return job ? runsUpTo(job.earlier) + (job.run ? 1 : 0) : 0;
}
