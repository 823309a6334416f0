import { DEFAULT_GRACE_MS } from "../commands/jobs.js";
import { cancelJob } from "../jobs/cancel.js";
import { writeOperation } from "./operation.js";

export const cancel = writeOperation({
  description: "Stop a job and every process that it started, and drop its retry. It returns once the job has ended",
  input: ({ optional, jobId, wholeNumber, flag }) => ({
    jobId: jobId(),
    graceMs: optional(wholeNumber(0, `The time between SIGTERM and SIGKILL. ${DEFAULT_GRACE_MS} unless given`)),
    force: optional(flag("Send SIGKILL at once, and record a job that cannot be reached as lost")),
    sparesHooks: optional(
      flag("If its program has already ended, let its shell hooks go on. Otherwise they are stopped"),
    ),
  }),
  run: ({ store, watcher }, { jobId, force, sparesHooks, graceMs = DEFAULT_GRACE_MS }) =>
    cancelJob(store, watcher, { jobId, graceMs: force ? 0 : graceMs, abandonUnseen: force, sparesHooks }),
});
