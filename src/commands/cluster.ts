import stringify from "fast-json-stable-stringify";
import type { WorkerProfile } from "../events/cluster.js";
import { isoTime } from "../events/commit.js";
import type { FleetEvent, FleetEventOf } from "../events/fleet.js";
import type { JobOutcome, Remote } from "../events/job.js";
import { workerNamed } from "../projections/cluster.js";
import type { FleetState } from "../projections/fleet-state.js";
import type { Job } from "../projections/job.js";
import { isUnassigned } from "../projections/job.js";
import { jobsOfWorker, watchedJob } from "../projections/running-jobs.js";
import { about, ended, ending } from "./endings.js";
import { DEFAULT_GRACE_MS, requestHookStop, requestStop } from "./jobs.js";

type Assignment = Pick<FleetEventOf<"job.returned">, "jobId" | "worker" | "claimId">;

/** A worker's report of a job's end. The worker's clock is not trusted, so it has a duration and no end time. */
export interface WorkerReport extends Assignment {
  outcome: Omit<JobOutcome, "endedAt" | "worker">;
  ranMs: number;
  hooks: Pick<FleetEventOf<"hook.ended">, "hook" | "status" | "detail">[];
}

/** Why this worker cannot join, if a worker with another state directory holds its name. */
export function obstacleToJoining(state: FleetState, { worker, home }: WorkerProfile): string | undefined {
  const known = workerNamed(state.workers, worker);
  if (!known || known.profile.home === home) return undefined;
  const conflict = `another worker, on ${known.profile.host}, has the name ${worker}`;
  if (!known.absence) return `${conflict}. Give this one another with --name`;
  if (jobsOfWorker(state, worker).length === 0) return undefined;
  return `${conflict} and unfinished jobs. If it is gone for good, run this on the coordinator: herdbook workers forget ${worker}`;
}

/** Returns no events if the worker is already recorded with this profile. */
export function joinWorker(state: FleetState, profile: WorkerProfile): FleetEvent[] {
  const known = workerNamed(state.workers, profile.worker);
  const isRecorded = known && !known.absence && stringify(known.profile) === stringify(profile);
  return isRecorded || obstacleToJoining(state, profile) ? [] : [{ type: "worker.joined", ...profile }];
}

export function markAbsent(state: FleetState, worker: string, reason: "stopped" | "unreachable"): FleetEvent[] {
  const known = workerNamed(state.workers, worker);
  return known && !known.absence ? [{ type: "worker.left", worker, reason }] : [];
}

export function forgetWorker(state: FleetState, worker: string, now: number): FleetEvent[] {
  const ends = jobsOfWorker(state, worker).flatMap((job) => declareLost(state, job, now));
  return [...ends, { type: "worker.left", worker, reason: "forgotten" }];
}

export function declareLost(state: FleetState, { start, assignment }: Job, now: number): FleetEvent[] {
  const error = `Its worker, ${assignment?.worker}, did not answer, and it was declared lost`;
  return ending(state, start, { reason: "lost", error }, now);
}

/** Ends one queued job that no worker could ever take. */
export function endStranded(state: FleetState, now: number): FleetEvent[] {
  for (const job of state.jobs.values()) {
    if (!isUnassigned(job)) continue;
    if (job.stop) return withdrawJob(state, job.start.jobId, now);
    const error = whyStranded(state, job);
    if (error) return ending(state, job.start, { reason: "not_started", error }, now);
  }
  return [];
}

function whyStranded(state: FleetState, { start: { agent, remote } }: Job): string | undefined {
  if (!state.agents.get(agent)?.outline?.runsOn) return "Its agent no longer runs on workers";
  const isForgotten = remote?.worker && !workerNamed(state.workers, remote.worker);
  return isForgotten ? `Its transcript is on ${remote.worker}, which was forgotten` : undefined;
}

export function noteLink({ supervisor }: FleetState, fault: string | undefined): FleetEvent[] {
  return supervisor && supervisor.linkFault !== fault ? [{ type: "cluster.link_changed", fault }] : [];
}

export function markSilent(state: FleetState, isSilent: (worker: string) => boolean): FleetEvent[] {
  return (state.workers ?? []).flatMap(({ profile: { worker } }) =>
    isSilent(worker) ? markAbsent(state, worker, "unreachable") : [],
  );
}

/** For a fleet whose config no longer has a cluster. */
export function disband(state: FleetState): FleetEvent[] {
  return [...markSilent(state, () => true), ...noteLink(state, undefined)];
}

/** What a job requires of a worker. It uses the agent's current labels, so correcting them unblocks the job. */
export function needsOf(state: FleetState, { start: { agent, remote } }: Job): Remote {
  return { ...remote, labels: state.agents.get(agent)?.outline?.runsOn ?? remote?.labels ?? [] };
}

export function suits({ labels, worker: pinned }: Remote, profile: WorkerProfile): boolean {
  return (pinned ?? profile.worker) === profile.worker && labels.every((label) => profile.labels.includes(label));
}

/** A job has at most one assignment, so a duplicate offer cannot start it twice. */
export function assignJob(
  state: FleetState,
  assignment: Assignment & { digest: string; directory: string },
): FleetEvent[] {
  const [job, known] = [state.jobs.get(assignment.jobId), workerNamed(state.workers, assignment.worker)];
  if (
    !job?.start.remote ||
    job.assignment ||
    job.stop ||
    !known ||
    known.absence ||
    !suits(needsOf(state, job), known.profile)
  )
    return [];
  const { worker, claimId, digest, directory } = assignment;
  return [{ type: "job.assigned", ...about(job.start), worker, claimId, digest, directory }];
}

export function explainWaiting(state: FleetState, jobId: string, detail: string | undefined): FleetEvent[] {
  const job = state.jobs.get(jobId);
  return job && isUnassigned(job) && job.wait !== detail ? [{ type: "job.waiting", ...about(job.start), detail }] : [];
}

/** Ends a job that was asked to stop before any worker had it. */
export function withdrawJob(state: FleetState, jobId: string, now: number): FleetEvent[] {
  const job = state.jobs.get(jobId);
  if (!job?.stop || !isUnassigned(job)) return [];
  return ending(state, job.start, { reason: "cancelled", termination: "graceful" }, now);
}

/** Whether the worker has yet to report this assignment's result. Any other report is late or a duplicate. */
export function isAwaited(
  state: FleetState,
  job: Job | undefined,
  assignment: Assignment,
): job is Job & Required<Pick<Job, "assignment">> {
  if (job?.assignment?.claimId !== assignment.claimId) return false;
  return (
    state.jobs.has(assignment.jobId) ||
    Boolean(workerNamed(state.workers, assignment.worker)?.owed.includes(assignment.jobId))
  );
}

export function returnJob(state: FleetState, job: Job | undefined, assignment: Assignment, now: number): FleetEvent[] {
  if (!isAwaited(state, job, assignment)) return [];
  const { worker, claimId } = assignment;
  if (!job.end) return [{ type: "job.returned", ...about(job.start), worker, claimId }];
  return recordReport(state, job, { ...assignment, outcome: { reason: "not_started" }, ranMs: 0, hooks: [] }, now);
}

/** A job that was declared lost stays lost, since people may have acted on that. */
export function recordReport(state: FleetState, job: Job | undefined, report: WorkerReport, now: number): FleetEvent[] {
  if (!isAwaited(state, job, report)) return [];
  const { worker, ranMs } = report;
  const outcome = { ...report.outcome, worker, endedAt: isoTime(Math.min(now, Date.parse(job.assignment.at) + ranMs)) };
  if (job.end) return [{ ...ended(job.start, outcome), type: "job.reported", worker }];
  const hookEnds = report.hooks.flatMap((end): FleetEvent[] => {
    const outline = job.start.hooks?.find(({ id, isShell }) => isShell && id === end.hook);
    return outline ? [{ type: "hook.ended", ...about(job.start), title: outline.title, ...end }] : [];
  });
  return [...ending(state, job.start, outcome, now), ...hookEnds];
}

/** Runs on a worker. Stops jobs on request, and jobs that were `running` at the poll but that the coordinator omits. */
export function passOnStops(
  state: FleetState,
  assignments: { jobId: string; graceMs?: number }[],
  running: string[],
): FleetEvent[] {
  const unlisted = running.filter((jobId) => !assignments.some((assignment) => assignment.jobId === jobId));
  return [...assignments, ...unlisted.map((jobId) => ({ jobId, graceMs: DEFAULT_GRACE_MS }))].flatMap(
    ({ jobId, graceMs }) => {
      if (graceMs === undefined) return [];
      const job = watchedJob(state, jobId);
      // The coordinator repeats a stop until it has the result. A repeat of one that ended the job must spare its hooks.
      const isForHooks = job?.end && job.stop?.reason !== "cancelled";
      return isForHooks
        ? requestHookStop(state, { jobId, graceMs })
        : requestStop(state, { jobId, reason: "cancelled", graceMs });
    },
  );
}
