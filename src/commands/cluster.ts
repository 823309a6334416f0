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

type Claim = Pick<FleetEventOf<"job.returned">, "jobId" | "worker" | "claimId">;

/** What a worker says of a job's end. Its clock is not trusted, so it gives a length and not a time. */
export interface WorkerReport extends Claim {
  outcome: Omit<JobOutcome, "endedAt" | "worker">;
  ranMs: number;
  hooks: Pick<FleetEventOf<"hook.ended">, "hook" | "status" | "detail">[];
}

/** Why another state directory may not have this name, if it may not. */
export function obstacleToJoining(state: FleetState, { worker, home }: WorkerProfile): string | undefined {
  const known = workerNamed(state.workers, worker);
  if (!known || known.profile.home === home) return undefined;
  const rival = `another worker, on ${known.profile.host}, has the name ${worker}`;
  if (!known.absence) return `${rival}. Give this one another with --name`;
  if (jobsOfWorker(state, worker).length === 0) return undefined;
  return `${rival} and unfinished jobs. If it is gone for good, run this on the coordinator: herdbook workers forget ${worker}`;
}

/** No events if it is on record as it is. */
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

/** With its agent's labels as they now are, so that correcting them frees it. */
export function needsOf(state: FleetState, { start: { agent, remote } }: Job): Remote {
  return { ...remote, labels: state.agents.get(agent)?.outline?.runsOn ?? remote?.labels ?? [] };
}

export function suits({ labels, worker: pinned }: Remote, profile: WorkerProfile): boolean {
  return (pinned ?? profile.worker) === profile.worker && labels.every((label) => profile.labels.includes(label));
}

/** A job has at most one claim, which is what keeps an offer that comes twice from starting it twice. */
export function assignJob(state: FleetState, claim: Claim & { digest: string; directory: string }): FleetEvent[] {
  const [job, known] = [state.jobs.get(claim.jobId), workerNamed(state.workers, claim.worker)];
  if (
    !job?.start.remote ||
    job.assignment ||
    job.stop ||
    !known ||
    known.absence ||
    !suits(needsOf(state, job), known.profile)
  )
    return [];
  const { worker, claimId, digest, directory } = claim;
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

/** Whether the worker has yet to say what came of this claim. Anything else that it says is late, or a repeat. */
export function isAwaited(
  state: FleetState,
  job: Job | undefined,
  claim: Claim,
): job is Job & Required<Pick<Job, "assignment">> {
  if (job?.assignment?.claimId !== claim.claimId) return false;
  return state.jobs.has(claim.jobId) || Boolean(workerNamed(state.workers, claim.worker)?.owed.includes(claim.jobId));
}

export function returnJob(state: FleetState, job: Job | undefined, claim: Claim, now: number): FleetEvent[] {
  if (!isAwaited(state, job, claim)) return [];
  const { worker, claimId } = claim;
  if (!job.end) return [{ type: "job.returned", ...about(job.start), worker, claimId }];
  return recordReport(state, job, { ...claim, outcome: { reason: "not_started" }, ranMs: 0, hooks: [] }, now);
}

/** A job that was declared lost stays so, since people may have acted on that. */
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

/** On a worker. Of the jobs that were `running` when it asked, the coordinator has given up on any that it does not list. */
export function passOnStops(
  state: FleetState,
  claims: { jobId: string; graceMs?: number }[],
  running: string[],
): FleetEvent[] {
  const disowned = running.filter((jobId) => !claims.some((claim) => claim.jobId === jobId));
  return [...claims, ...disowned.map((jobId) => ({ jobId, graceMs: DEFAULT_GRACE_MS }))].flatMap(
    ({ jobId, graceMs }) => {
      if (graceMs === undefined) return [];
      const job = watchedJob(state, jobId);
      // The coordinator repeats a request until it has the result. One that ended the job must spare the hooks that follow.
      const isForHooks = job?.end && job.stop?.reason !== "cancelled";
      return isForHooks
        ? requestHookStop(state, { jobId, graceMs })
        : requestStop(state, { jobId, reason: "cancelled", graceMs });
    },
  );
}
