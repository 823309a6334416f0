import { metadataOf, recordedMetadataOf } from "../jobs/metadata.js";
import { JOB_STATUSES, type JobPage, pageOfJobs } from "../jobs/queries.js";
import { agentFilter } from "./context.js";
import { readOperation } from "./operation.js";

export const listJobs = readOperation({
  description: "List jobs, newest first",
  input: ({ optional, agentName, choice, wholeNumber, text, flag }) => ({
    agent: optional(agentName("Only this agent's")),
    status: optional(choice(JOB_STATUSES, "Only those with this status")),
    limit: optional(wholeNumber(1, "How many. 20 unless given")),
    cursor: optional(text("The nextCursor of the page before")),
    brief: optional(flag("Leave out each job's prompt and summary")),
  }),
  async run(context, { brief, ...query }): Promise<JobPage> {
    const { store } = context;
    if (!store) return { jobs: [], nextCursor: null };
    const { jobs, nextCursor } = await pageOfJobs(store, { ...query, agent: await agentFilter(context, query.agent) });
    return {
      jobs: jobs.map((job) => (brief ? { ...recordedMetadataOf(store, job), prompt: null } : metadataOf(store, job))),
      nextCursor,
    };
  },
});
