import { metadataOf } from "../jobs/metadata.js";
import type { Started } from "../jobs/plan.js";
import type { WorkItem } from "../jobs/work-items.js";
import { forkJob, triggerJob } from "../triggers/manual.js";
import type { WriteContext } from "./context.js";
import { type Fields, writeOperation } from "./operation.js";

const jobFields = ({ optional, text, objects, flag }: Fields) => ({
  schedule: optional(text("Use this schedule's prompt and settings")),
  prompt: optional(text("The prompt. No variable in it is filled in")),
  workItems: optional(
    objects<WorkItem>("Work items to claim and add to the prompt as data, each with an id and a title"),
  ),
  bypassConcurrencyLimit: optional(flag("Start even if the agent is at max_concurrent")),
});

export const trigger = writeOperation({
  description: "Run an agent now. It returns once the job has started, or is queued for a worker",
  input: (fields) => ({
    agent: fields.agentName(),
    ...jobFields(fields),
    workingDirectory: fields.optional(fields.text("Run here, and not in the agent's own directory")),
    resume: fields.optional(fields.textOrFlag("The id of a chat session to continue, or true for the last one")),
  }),
  async run(context, { agent, bypassConcurrencyLimit: bypassLimit, ...request }) {
    return resultOf(context, await triggerJob(await context.loadFleet(), agent, { ...request, bypassLimit }));
  },
});

export const fork = writeOperation({
  description: "Run a job again, going on from a copy of its conversation. It returns once the new job has started",
  input: (fields) => ({ jobId: fields.jobId(), ...jobFields(fields) }),
  async run(context, { jobId, bypassConcurrencyLimit, ...changes }) {
    return resultOf(context, await forkJob(await context.loadFleet(), jobId, changes, bypassConcurrencyLimit));
  },
});

function resultOf({ store, listener }: WriteContext, started: Started) {
  listener?.onStarted?.(started);
  return { job: metadataOf(store, started.job) };
}
