import type { JobStatus } from "../../events/job.js";
import { listJobs } from "../../operations/jobs.js";
import { localTime, table } from "../shared/format.js";
import { note, print, printJson } from "../shared/terminal.js";
import type { FleetOptions } from "./support/open.js";
import { readContext } from "./support/read-context.js";
import { costText, durationText, jobJson, statusText, triggerText } from "./text/job-view.js";

interface JobsOptions extends FleetOptions {
  agent?: string;
  /** `pending` is accepted for compatibility with herdctl, and matches no job. */
  status?: JobStatus | "pending";
  limit: number;
  before?: string;
}

export async function jobs(options: JobsOptions): Promise<void> {
  const { agent, status, limit, before: cursor } = options;
  const context = await readContext(options, "jobs");
  const page =
    status === "pending"
      ? { jobs: [], nextCursor: null }
      : await listJobs.callUnchecked(context, { agent, status, limit, cursor, brief: !options.json });
  if (options.json) return printJson({ jobs: page.jobs.map(jobJson), limit, nextCursor: page.nextCursor });
  if (page.jobs.length === 0) return print(agent || status || cursor ? "No jobs match." : "No jobs yet.");
  const hasWorkers = page.jobs.some(({ worker }) => worker);
  const rows = page.jobs.map((job) => [
    job.id,
    job.agent,
    statusText(job),
    triggerText(job),
    localTime(job.started_at),
    durationText(job),
    costText(job),
    ...(hasWorkers ? [job.worker] : []),
  ]);
  print(
    table(["JOB", "AGENT", "STATUS", "TRIGGER", "STARTED", "TOOK", "COST", ...(hasWorkers ? ["WORKER"] : [])], rows),
  );
  if (page.nextCursor) note(`For older jobs, add --before ${page.nextCursor}`);
}
