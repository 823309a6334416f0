import { listSome } from "../../errors/fleet.js";
import type { JobStatus } from "../../events/job.js";
import { listWorkers } from "../../fleet/cluster/roster.js";
import { jobsEndedSince, take } from "../../fleet/jobs/history.js";
import type { AgentInfo, ScheduleInfo } from "../../fleet/status.js";
import { collisionViews } from "../../occupancy/views.js";
import { entryIn } from "../../projections/entry.js";
import type { FleetState } from "../../projections/fleet.js";
import type { Job } from "../../projections/job.js";
import { statusOf } from "../../projections/job.js";
import { sitesOf } from "../../projections/occupancy.js";
import type { Finding } from "../checks/check.js";
import { stalledWorkflows } from "../checks/occupancy.js";
import { dispatchFindings, fleetFindings } from "../checks/work.js";
import type { Vantage } from "./vantage.js";
import { fleetFrom, surveyFrom } from "./vantage.js";

/** `kind` is the name of `doctor`'s check, where it has one. */
export type Attention = Finding & { kind: string; workspace?: string };

const MOST_NEXT_RUNS = 8;
const MOST_JOBS_IN_LANES = 600;
/** A clock that stepped back further can cost the timeline its oldest bars. */
const CLOCK_SLACK_MS = 60_000;

/** It stands until another job of the agent has ended, and not only begun. */
export function lastFailureOf(state: FleetState, agent: string) {
  const end = state.agents.get(agent)?.lastEnd;
  return end?.status === "failed" ? end : undefined;
}

/** What needs a person, failures before warnings. */
export function attentionOf(
  vantage: Vantage,
  { observation, status }: Awaited<ReturnType<typeof fleetFrom>>,
  agents: AgentInfo[],
  seen: ReturnType<typeof surveyFrom>,
): Attention[] {
  const { fleet, dispatch } = vantage;
  const { state } = observation;
  const isIdle =
    status.scheduler.status === "stopped" &&
    !state.supervisor &&
    agents.some(({ schedules }) => schedules.some(({ nextRunAt }) => nextRunAt));
  const findings: Record<string, Omit<Attention, "kind">[]> = {
    collisions: collisionViews(sitesOf(seen.live, seen.actors)).map(({ workspace, parties, proven }) => ({
      workspace,
      detail: `${listSome(parties.map(({ name }) => name))} ${proven ? "are" : "may be"} at work in ${workspace} at once`,
      fix: "fleet collisions",
      isWarning: !proven,
    })),
    ...(dispatch.ledger.read().active && dispatchFindings(dispatch)),
    ...(fleet && fleetFindings(vantage, fleet, observation)),
    failed_jobs: agents.flatMap(({ qualifiedName: name }) => {
      const { jobId, error = "its last job failed" } = lastFailureOf(state, name) ?? {};
      return jobId ? { jobId, detail: `${name}: ${error}`, fix: `herdbook why ${jobId}` } : [];
    }),
    stopped: isIdle
      ? [{ detail: "The fleet is stopped, so no schedule fires", fix: "herdbook start", isWarning: true }]
      : [],
    stalled_workflows: stalledWorkflows(seen.workflows()),
    sources: seen.faults.map((detail) => ({ detail, fix: "fleet doctor", isWarning: true })),
  };
  const all = Object.entries(findings).flatMap(([kind, found]) => found.map((finding) => ({ ...finding, kind })));
  return all.sort((a, b) => Number(a.isWarning ?? false) - Number(b.isWarning ?? false));
}

export async function overviewOf(vantage: Vantage, spanMs: number) {
  const view = await fleetFrom(vantage);
  const { state, live } = view.observation;
  const agents = view.agents();
  const upcoming = (schedules: ScheduleInfo[]) =>
    schedules
      .flatMap(({ agentName: agent, name: schedule, nextRunAt: at }) => (at ? { agent, schedule, at } : []))
      .sort((a, b) => (a.at < b.at ? -1 : 1));
  return {
    status: view.status,
    attention: attentionOf(vantage, view, agents, surveyFrom(vantage)),
    agents: agents.map(({ qualifiedName: name, status, runtime, runningCount, maxConcurrent, schedules }) => {
      const { jobId, status: outcome, endedAt } = state.agents.get(name)?.lastEnd ?? {};
      return {
        name,
        status,
        runtime,
        runningCount,
        maxConcurrent,
        jobId,
        outcome,
        endedAt,
        nextRunAt: upcoming(schedules)[0]?.at,
      };
    }),
    workers: vantage.fleet ? listWorkers(vantage.fleet) : [],
    nextRuns: upcoming(agents.flatMap(({ schedules }) => schedules)).slice(0, MOST_NEXT_RUNS),
    timeline: lanesOf(vantage, live, spanMs),
  };
}

/** Where the span has too many jobs, it is shortened, so that what is shown is whole. */
function lanesOf({ fleet, host }: Vantage, live: Map<string, Job>, spanMs: number) {
  const toMs = host.clock.now();
  const ended = fleet
    ? take(jobsEndedSince(fleet, live, { since: toMs - spanMs, slackMs: CLOCK_SLACK_MS }), MOST_JOBS_IN_LANES)
    : [];
  const isShortened = ended.length === MOST_JOBS_IN_LANES;
  const fromMs = isShortened ? Math.min(toMs - 1000, Date.parse(ended.at(-1)?.startedAt ?? "")) : toMs - spanMs;
  const lanes = new Map<string, { jobId: string; status: JobStatus; fromMs: number; toMs: number }[]>();
  for (const job of [...[...live.values()].filter(({ end }) => !end), ...ended]) {
    const bar = {
      jobId: job.start.jobId,
      status: statusOf(job),
      fromMs: Date.parse(job.startedAt),
      toMs: job.end ? Date.parse(job.end.endedAt) : toMs,
    };
    entryIn(lanes, job.start.agent, () => []).unshift(bar);
  }
  return { fromMs, toMs, isShortened, lanes: Array.from(lanes, ([agent, jobs]) => ({ agent, jobs })) };
}
