import { entryOfOutput, LOG_LEVELS, type LogEntry } from "../audit/logs/entries.js";
import { type LogQuery, LogStream, outputSoFar } from "../audit/logs/stream.js";
import { observeJob } from "../jobs/queries.js";
import { agentFilter, type ReadContext, requireStore } from "./context.js";
import { readOperation } from "./operation.js";

const DEFAULT_LINES = 50;

export const getLogs = readOperation({
  description: "Give the last entries of the log, oldest first: the output of jobs, and what the fleet did",
  input: ({ optional, agentName, text, choice, wholeNumber }) => ({
    agent: optional(agentName("Only this agent's")),
    jobId: optional(text("Only this job's")),
    level: optional(choice(LOG_LEVELS, "The lowest level to include. info unless given")),
    lines: optional(wholeNumber(0, `How many entries. ${DEFAULT_LINES} unless given`)),
  }),
  async run(context, { level = "info", lines = DEFAULT_LINES, ...filter }) {
    return { entries: (await openLog(context, { ...filter, level, history: lines })).past };
  },
});

/** The log that `getLogs` reads, for a caller that goes on to follow it. */
export async function openLog(context: ReadContext, query: LogQuery): Promise<LogStream> {
  return new LogStream(requireStore(context), { ...query, agent: await agentFilter(context, query.agent) });
}

/** All that a job has written so far, in batches, at the reader's pace. */
export async function* wholeOutput(context: ReadContext, jobId: string): AsyncGenerator<LogEntry[]> {
  const store = requireStore(context);
  const job = await observeJob(store, jobId);
  for await (const outputs of outputSoFar(store, job)) yield outputs.map((output) => entryOfOutput(job, output));
}
