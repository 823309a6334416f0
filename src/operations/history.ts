import { describedEntry } from "../audit/history/describe.js";
import { spellingsOf, type TimelineQuery, typesNamed } from "../audit/history/query.js";
import { Timeline } from "../audit/history/timeline.js";
import { instantOf } from "../audit/instant.js";
import { InvalidArgumentError } from "../errors/base.js";
import { agentFilter, type ReadContext } from "./context.js";
import { readOperation } from "./operation.js";

export const DEFAULT_EVENTS = 50;

export const getHistory = readOperation({
  description: "Show what happened to jobs, leases and dispatch events, newest first",
  input: ({ optional, agentName, text, texts, wholeNumber }) => ({
    agent: optional(agentName("Only this agent's")),
    jobId: optional(text("Only this job's")),
    eventId: optional(text("Only this dispatch event's")),
    owner: optional(text("Only this owner's leases, and what waited for them")),
    workspace: optional(text("Only what happened in this repository, or under this folder")),
    types: optional(texts("Only these types of event, such as job.ended, or groups of them, such as job")),
    since: optional(text("From this time on, such as 2027-01-05T03:15:00Z")),
    until: optional(text("Up to this time")),
    limit: optional(wholeNumber(1, `How many events. ${DEFAULT_EVENTS} unless given`)),
  }),
  async run(context, { since, until, limit = DEFAULT_EVENTS, ...filter }) {
    const sinceMs = since === undefined ? undefined : instantOf("since", since);
    const untilMs = until === undefined ? undefined : instantOf("until", until);
    if (sinceMs !== undefined && untilMs !== undefined && sinceMs > untilMs)
      throw new InvalidArgumentError("since is later than until.");
    const query = await timelineQueryOf(context, { ...filter, sinceMs, untilMs });
    const entries = new Timeline(await context.ledgers(), query)
      .newestFirst()
      .take(limit + 1)
      .toArray();
    return { events: entries.slice(0, limit).map(describedEntry), hasMore: entries.length > limit };
  },
});

type HistoryFilter = Omit<TimelineQuery, "job" | "workspaces"> & { jobId?: string; workspace?: string };

/** The query that `getHistory` makes, for a caller that streams or follows the timeline. */
export async function timelineQueryOf(context: ReadContext, filter: HistoryFilter): Promise<TimelineQuery> {
  const { jobId, agent, workspace, types, ...rest } = filter;
  return {
    ...rest,
    job: jobId,
    agent: await agentFilter(context, agent),
    workspaces: workspace === undefined ? undefined : spellingsOf(workspace, context.recordedCwd),
    types: types?.length ? typesNamed(await context.ledgers(), types) : undefined,
  };
}
