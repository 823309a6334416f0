import { listWorkers } from "../../cluster/roster.js";
import type { JobStatus } from "../../events/job.js";
import { entryIn } from "../../projections/entry.js";
import type { Job } from "../../projections/job.js";
import { isQueued, ranSince, statusOf } from "../../projections/job.js";
import { jobsEndedSince } from "../../state/job-history.js";
import type { ScheduleInfo } from "../status/status.js";
import { attentionOf } from "./attention.js";
import type { OverviewContext } from "./context.js";
import { fleetIn, surveyIn } from "./context.js";

const MOST_NEXT_RUNS = 8;
const MOST_JOBS_IN_LANES = 600;
/** If the clock stepped back by more than this, the timeline may miss its oldest bars. */
const CLOCK_SLACK_MS = 60_000;

export async function overviewOf(context: OverviewContext, spanMs: number) {
  const view = await fleetIn(context);
  const { live } = view;
  const agents = view.agents();
  const upcoming = (schedules: ScheduleInfo[]) =>
    schedules
      .flatMap(({ agentName: agent, name: schedule, nextRunAt: at }) => (at ? { agent, schedule, at } : []))
      .sort((a, b) => (a.at < b.at ? -1 : 1));
  return {
    status: view.status(),
    attention: attentionOf(context, view, agents, surveyIn(context)),
    agents: agents.map((agent) => ({
      name: agent.qualifiedName,
      status: agent.status,
      runtime: agent.runtime,
      runningCount: agent.runningCount,
      queuedCount: agent.queuedCount,
      maxConcurrent: agent.maxConcurrent,
      jobId: agent.lastJobId ?? undefined,
      outcome: agent.lastJobStatus ?? undefined,
      endedAt: agent.lastJobEndedAt ?? undefined,
      nextRunAt: upcoming(agent.schedules)[0]?.at,
    })),
    workers: context.fleet ? listWorkers(context.fleet) : [],
    nextRuns: upcoming(agents.flatMap(({ schedules }) => schedules)).slice(0, MOST_NEXT_RUNS),
    timeline: jobLanesOf(context, live, spanMs),
  };
}

/** If the span has too many jobs, it is shortened, so that no job is missing from the part shown. */
function jobLanesOf({ fleet, host }: OverviewContext, live: Map<string, Job>, spanMs: number) {
  const toMs = host.clock.now();
  const ended = fleet
    ? jobsEndedSince(fleet, live, { since: toMs - spanMs, slackMs: CLOCK_SLACK_MS })
        .take(MOST_JOBS_IN_LANES)
        .toArray()
    : [];
  const isShortened = ended.length === MOST_JOBS_IN_LANES;
  const fromMs = isShortened ? Math.min(toMs - 1000, Date.parse(ended.at(-1)?.startedAt ?? "")) : toMs - spanMs;
  const lanes = new Map<string, { jobId: string; status: JobStatus; fromMs: number; toMs: number }[]>();
  for (const job of [...[...live.values()].filter((job) => !job.end && !isQueued(job)), ...ended]) {
    const bar = {
      jobId: job.start.jobId,
      status: statusOf(job),
      fromMs: Date.parse(ranSince(job) ?? job.end?.endedAt ?? job.startedAt),
      toMs: job.end ? Date.parse(job.end.endedAt) : toMs,
    };
    entryIn(lanes, job.start.agent, () => []).unshift(bar);
  }
  return { fromMs, toMs, isShortened, lanes: Array.from(lanes, ([agent, jobs]) => ({ agent, jobs })) };
}
