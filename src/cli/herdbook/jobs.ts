import type { JobStatus } from "../../events/job.js";
import { metadataOf, recordedMetadataOf } from "../../jobs/metadata.js";
import { pageOfJobs } from "../../jobs/queries.js";
import { localTime, table } from "../shared/format.js";
import { note, print, printJson } from "../shared/terminal.js";
import { type FleetOptions, knownAgent, openStore } from "./support/open.js";
import { costText, durationText, jobJson, statusText, triggerText } from "./text/job-view.js";

interface JobsOptions extends FleetOptions {
  agent?: string;
  /** herdctl has `pending`, which no job here ever is. */
  status?: JobStatus | "pending";
  limit: number;
  before?: string;
}

export async function jobs(options: JobsOptions): Promise<void> {
  const { status, limit, before: cursor } = options;
  const store = await openStore(options, "jobs");
  const agent = await knownAgent(options, store, options.agent);
  const page =
    status === "pending" ? { jobs: [], nextCursor: null } : await pageOfJobs(store, { agent, status, limit, cursor });
  if (options.json)
    return printJson({
      jobs: page.jobs.map((job) => jobJson(metadataOf(store, job))),
      limit,
      nextCursor: page.nextCursor,
    });
  if (page.jobs.length === 0) return print(agent || status || cursor ? "No jobs match." : "No jobs yet.");
  const hasWorkers = page.jobs.some(({ assignment }) => assignment);
  const rows = page.jobs
    .map((job) => recordedMetadataOf(store, job))
    .map((job) => [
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
