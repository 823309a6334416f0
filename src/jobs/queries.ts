import type { JobStatus } from "../events/job.js";
import type { Job } from "../projections/job.js";
import type { FleetStore } from "../state/fleet-store.js";
import { jobsNewestFirst, requireJob } from "../state/job-history.js";
import type { JobMetadata } from "./metadata.js";
import { observe, unrecordedEnds } from "./observe.js";

export interface ListJobsOptions {
  agent?: string;
  status?: JobStatus;
  /** 20 unless given. */
  limit?: number;
  /** The previous page's `nextCursor`. Jobs that start in the meantime do not shift the pages. */
  cursor?: string | null;
}

export interface JobPage {
  /** Newest first. */
  jobs: JobMetadata[];
  nextCursor: string | null;
}

export const JOB_STATUSES = ["running", "completed", "failed", "cancelled"] as const satisfies JobStatus[];

export async function pageOfJobs(store: FleetStore, options: ListJobsOptions) {
  const { agent, status, limit = 20, cursor } = options;
  const before = cursor ? requireJob(store, cursor) : undefined;
  const { live } = await observe(store);
  const found = jobsNewestFirst(store, live, { agent, status, before })
    .take(limit + 1)
    .toArray();
  const jobs = found.slice(0, limit);
  return { jobs, nextCursor: (found.length > limit && jobs.at(-1)?.start.jobId) || null };
}

/** A job as a reader should show it. If it ended with no watcher, it is shown as ended. */
export async function observeJob(store: FleetStore, jobId: string): Promise<Job> {
  const job = requireJob(store, jobId);
  return job.end ? job : ((await unrecordedEnds(store, [job]))[0] ?? job);
}
