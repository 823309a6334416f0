import type { FleetEvent, FleetEventOf } from "../events/fleet.js";
import type { HookEvent } from "../events/hook-events.js";
import type { HookOutline, JobEnded, JobStarted, JobStatus, JobStopRequested } from "../events/job.js";
import type { ProcessIdentity } from "../events/process-identity.js";

/** Everything that the ledger records about one job. It is immutable, so a reference is a consistent view. */
export interface Job {
  readonly start: JobStarted;
  readonly startedAt: string;
  /** The `seq` of the commit that started it, with a fraction where one commit imported several. */
  readonly seq: number;
  readonly watcher: ProcessIdentity;
  readonly adoptedAt?: string;
  readonly stop?: JobStopRequested;
  readonly end?: JobEnded;
  /** A stop request that came after the job's end. It applies to the shell hooks. */
  readonly hookStop?: JobStopRequested;
  /** The hooks that have been started or skipped, in order. */
  readonly hooks?: readonly HookRun[];
  /** The job's latest retry event. */
  readonly retry?: FleetEventOf<"retry.planned" | "retry.started" | "retry.dropped">;
  readonly prunedAt?: string;
  /** A remote job's current assignment. If there is none, `wait` may say why. */
  readonly assignment?: FleetEventOf<"job.assigned"> & { at: string };
  readonly wait?: string;
  readonly lateEnd?: FleetEventOf<"job.reported">;
}

export interface HookRun {
  readonly id: string;
  readonly start?: FleetEventOf<"hook.started"> & { at: string };
  readonly end?: FleetEventOf<"hook.ended">;
}

export function evolveJob(
  job: Job | undefined,
  event: FleetEvent,
  commit: { seq: number; at: string },
): Job | undefined {
  if (event.type === "job.started") {
    const { startedAt = commit.at, nth = 0 } = event.imported ?? {};
    return job ?? { start: event, startedAt, seq: commit.seq + nth / 1000, watcher: event.watcher };
  }
  if (!job) return job;
  switch (event.type) {
    case "job.adopted":
      return isSettled(job) ? job : { ...job, watcher: event.watcher, adoptedAt: commit.at };
    case "job.stop_requested":
      if (isSettled(job)) return job;
      return job.end ? { ...job, hookStop: event } : { ...job, stop: event };
    case "job.ended": {
      const { start, startedAt, seq, watcher, stop, hooks, assignment } = job;
      return job.end ? job : { start, startedAt, seq, watcher, stop, hooks, assignment, end: event };
    }
    case "job.waiting":
      return { ...job, wait: event.detail };
    case "job.assigned":
      return { ...job, wait: undefined, assignment: { ...event, at: commit.at } };
    case "job.returned":
      return { ...job, assignment: undefined };
    case "job.reported":
      return { ...job, lateEnd: event };
    case "hook.started":
      return { ...job, hooks: [...(job.hooks ?? []), { id: event.hook, start: { ...event, at: commit.at } }] };
    case "hook.ended": {
      const own = job.hooks?.find(({ id, end }) => !end && id === event.hook);
      const others = (job.hooks ?? []).filter((run) => run !== own);
      return { ...job, hooks: [...others, { id: event.hook, start: own?.start, end: event }] };
    }
    case "retry.planned":
    case "retry.started":
    case "retry.dropped":
      return { ...job, retry: event };
    case "output.pruned":
      return { ...job, prunedAt: commit.at };
    default:
      return job;
  }
}

export function runningHook({ hooks }: Job): HookRun | undefined {
  return hooks?.find(({ end }) => !end);
}

/** Hooks run one at a time, in order. An `on: started` hook is not begun once the job has ended. */
export function nextHook(job: Job): HookOutline | undefined {
  return hooksDue(job)[0];
}

/** The hook that is running, or else the next. */
export function pendingHook(job: Job): { title: string } | undefined {
  return runningHook(job)?.start ?? nextHook(job);
}

/** Whether the job or one of its hooks may still write in its workspace. */
export function needsWorkspace(job: Job): boolean {
  return !job.end || shellHooksLeft(job).length > 0;
}

/** The shell hook that is running, and the shell hooks still to run. */
export function shellHooksLeft(job: Job): HookOutline[] {
  return (job.start.hooks ?? []).filter(({ id, isShell }) => isShell && hasHookDue(job, id));
}

export function hasHookDue(job: Job, id: string): boolean {
  return runningHook(job)?.id === id || hooksDue(job).some((hook) => hook.id === id);
}

function hooksDue({ start, end, hooks = [] }: Job): HookOutline[] {
  const event = end ? hookEventOf(end) : "started";
  const isDone = (id: string) => hooks.some((run) => run.id === id && run.end?.status !== "interrupted");
  return (start.hooks ?? []).filter(({ id, on }) => on.includes(event) && !isDone(id));
}

/** Whether the job and all its hooks have ended. */
export function isSettled(job: Job): boolean {
  return job.end !== undefined && (!job.start.hooks || (!runningHook(job) && !nextHook(job)));
}

export function hookEventOf({ status, reason }: JobEnded): HookEvent {
  return reason === "timeout" ? reason : status;
}

/** Whether the job, or the first attempt that it retries, was started manually. */
export function isManual({ trigger, retriesManual }: Pick<JobStarted, "trigger" | "retriesManual">): boolean {
  return trigger === "retry" ? retriesManual === true : !isFirstAttempt({ trigger });
}

/** The schedule that fired this job or its first attempt. A manual job only uses a schedule's settings. */
export function firingOf(start: Pick<JobStarted, "trigger" | "schedule" | "retriesManual">): string | undefined {
  return isManual(start) ? undefined : start.schedule;
}

/** Whether the job's failure counts toward back-off. A job and its retries count once. */
export function isFirstAttempt({ trigger }: Pick<JobStarted, "trigger">): boolean {
  return trigger === "schedule" || trigger === "webhook";
}

export function itemIdsOf({ workItems = [] }: Pick<JobStarted, "workItems">): string[] {
  return [
    ...new Set(workItems.flatMap(({ id }) => (typeof id === "string" || typeof id === "number" ? String(id) : []))),
  ];
}

/** Whether the job is remote and has no worker assigned. */
export function isUnassigned({ start, assignment }: Job): boolean {
  return start.remote !== undefined && !assignment;
}

/** A remote job needs no watcher here until it has ended, and then any process may take on its hooks. */
export function awaitsWatcher(job: Job): boolean {
  return job.start.remote !== undefined && job.end !== undefined && !job.adoptedAt && !isSettled(job);
}

/** Whether a remote job needs no local watcher for now, since a worker or the coordinator does all that is due. */
export function isHandledRemotely(job: Job): boolean {
  return job.start.remote !== undefined && !job.end && !pendingHook(job);
}

/** Whether its program is known not to have run, given how it ends. */
export function neverRan(job: Job, reason = job.end?.reason): boolean {
  return reason === "not_started" || (reason === "cancelled" && isUnassigned(job));
}

export function statusOf(job: Job): JobStatus {
  return job.end?.status ?? "running";
}

/** Whether the job waits for a worker. It holds its slot, but is not running. */
export function isQueued(job: Job): boolean {
  return !job.end && isUnassigned(job);
}

/** When the job left the queue, or a local job's start. Undefined if it has not been assigned to a worker yet. */
export function ranSince(job: Job): string | undefined {
  return isUnassigned(job) ? undefined : (job.assignment?.at ?? job.startedAt);
}

/** How long it ran. Time in the queue does not count. */
export function durationMsOf(job: Job): number | undefined {
  return job.end && Math.max(0, Date.parse(job.end.endedAt) - Date.parse(ranSince(job) ?? job.end.endedAt));
}

export function sessionWrittenBy({ session, remote }: Pick<JobStarted, "session" | "remote">): string | undefined {
  return remote?.from?.fork === false ? remote.from.sessionId : session?.id;
}
