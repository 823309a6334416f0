import type { FleetState } from "./fleet-state.js";
import { firingOf, type Job, needsWorkspace, sessionWrittenBy } from "./job.js";

/** A job needs a watcher until it and its hooks have ended. */
export function watchedJob({ jobs, settling }: FleetState, jobId: string): Job | undefined {
  return jobs.get(jobId) ?? settling?.find(({ start }) => start.jobId === jobId);
}

export function watchedJobs({ jobs, settling = [] }: FleetState): Job[] {
  return [...jobs.values(), ...settling];
}

/** The id of the job that this schedule fired, while it is running. */
export function jobOfSchedule(state: FleetState, agent: string, schedule: string): string | undefined {
  return state.agents.get(agent)?.running.find((id) => {
    const start = state.jobs.get(id)?.start;
    return start && firingOf(start) === schedule;
  });
}

/** The id of the job that this schedule fired, from its end until its shell hooks are done. */
export function settlingJobOf({ settling }: FleetState, agent: string, schedule: string): string | undefined {
  return settling?.find((job) => job.start.agent === agent && firingOf(job.start) === schedule && needsWorkspace(job))
    ?.start.jobId;
}

/** The unfinished jobs that are assigned to this worker. */
export function jobsOfWorker({ jobs }: FleetState, worker: string): Job[] {
  return [...jobs.values()].filter(({ assignment }) => assignment?.worker === worker);
}

/** The ids of the jobs that fill the agent's slots. A job keeps its slot until its shell hooks are done. */
export function jobsInSlots({ agents, settling = [] }: FleetState, agent: string): string[] {
  const finishing = settling.filter((job) => job.start.agent === agent && needsWorkspace(job));
  return [...(agents.get(agent)?.running ?? []), ...finishing.map(({ start }) => start.jobId)];
}

/** The id of the running job that is writing to this chat session. */
export function jobInSession(state: FleetState, sessionId: string): string | undefined {
  return [...state.jobs.values()].find(({ start }) => sessionWrittenBy(start) === sessionId)?.start.jobId;
}
