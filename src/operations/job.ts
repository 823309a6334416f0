import { jobReportOf } from "../audit/job-report.js";
import { finalOutputOf } from "../jobs/metadata.js";
import { observeJob } from "../jobs/queries.js";
import { requireStore } from "./context.js";
import { readOperation } from "./operation.js";

const DEFAULT_OUTPUT_BYTES = 1024 * 1024;
export const MOST_OUTPUT_BYTES = 256 * 1024 * 1024;

export const getJob = readOperation({
  description: "Show one job: how it stands, its outcome, hooks, retry, session, usage and cost",
  input: ({ jobId }) => ({ jobId: jobId() }),
  async run(context, { jobId }) {
    const store = requireStore(context);
    return jobReportOf(store, await observeJob(store, jobId));
  },
});

export const getOutput = readOperation({
  description: "Give a job's answer so far: an agent's last message, or the end of a command's stdout",
  input: ({ optional, jobId, wholeNumber }) => ({
    jobId: jobId(),
    maxBytes: optional(wholeNumber(1, "How much of a command's stdout. 1 MB unless given", MOST_OUTPUT_BYTES)),
  }),
  async run(context, { jobId, maxBytes = DEFAULT_OUTPUT_BYTES }) {
    const store = requireStore(context);
    const job = await observeJob(store, jobId);
    return { ...(await finalOutputOf(store, job, maxBytes)), prunedAt: job.prunedAt };
  },
});
