import { shellLine } from "../../adapters/shell.js";
import { budgetObstacle, budgetsOf } from "../../commands/budget.js";
import type { FleetOutline } from "../../commands/configure.js";
import { listSome } from "../../errors/list-some.js";
import { isoTime } from "../../events/commit.js";
import { entryIn } from "../../projections/entry.js";
import type { FleetState } from "../../projections/fleet-state.js";
import type { Job } from "../../projections/job.js";
import { pendingHook } from "../../projections/job.js";
import { jobsOfWorker } from "../../projections/running-jobs.js";
import type { ScheduleState } from "../../projections/schedule.js";
import { backedOffUntil, isEnabled } from "../../projections/schedule.js";

/** Something that keeps work from being done, and that nobody would otherwise see. */
export interface Concern {
  kind:
    | "config"
    | "budget"
    | "backoff"
    | "disk"
    | "work_source"
    | "lost_item"
    | "retry"
    | "hook"
    | "webhook"
    | "worker";
  agent?: string;
  jobId?: string;
  detail: string;
  /** What to run or change. */
  fix: string;
}

const OVERDUE_MS = 60_000;

export function concernsOf(
  state: FleetState,
  outline: Pick<FleetOutline, "agents" | "budget">,
  now: number,
): Concern[] {
  const concerns = [...budgetConcerns(state, outline, now), ...workerConcerns(state)];
  for (const [agent, { schedules }] of outline.agents) {
    const known = state.agents.get(agent);
    for (const schedule of schedules) {
      const scheduleState = known?.schedules.get(schedule.name);
      if (scheduleState && (scheduleState.backoff || scheduleState.wait) && isEnabled(scheduleState, schedule))
        concerns.push(...scheduleConcerns(agent, schedule.name, scheduleState, now));
    }
    for (const { title, jobId, status, detail } of known?.failedHooks ?? []) {
      const outcome = status === "lost" ? "was lost" : "failed";
      concerns.push({
        kind: "hook",
        agent,
        jobId,
        detail: `The hook ${title} of ${agent} ${outcome}: ${detail}`,
        fix: `herdbook why ${jobId}`,
      });
    }
  }
  for (const job of state.settling ?? []) {
    const { jobId, agent } = job.start;
    const hook = pendingHook(job);
    if (!hook || !job.end || now - Date.parse(job.end.endedAt) < OVERDUE_MS) continue;
    const detail = `${jobId} of ${agent} ended at ${job.end.endedAt}, and its hook ${hook.title} has not`;
    concerns.push({ kind: "hook", agent, jobId, detail, fix: `herdbook why ${jobId}` });
  }
  for (const { itemId, jobId, agent, labelFault } of state.lostItems ?? []) {
    const [release, close] = ["release", "close"].map((word) => shellLine(["herdbook", "items", word, itemId]));
    const cause = labelFault ? `could not move its labels: ${labelFault}` : "was lost";
    const detail = `The work item ${itemId} waits for a person, since ${jobId} ${cause}`;
    concerns.push({ kind: "lost_item", agent, jobId, detail, fix: `${release}, or ${close}` });
  }
  for (const { jobId, agent, dueAt, attempt } of state.retries ?? []) {
    const detail = `${jobId} of ${agent} is to be tried again from ${dueAt} (attempt ${attempt})`;
    concerns.push({
      kind: "retry",
      agent,
      jobId,
      detail,
      fix: `A running fleet starts it. To drop it: herdbook cancel ${jobId}`,
    });
  }
  const listenError = state.supervisor?.webhooks?.fault;
  if (listenError) concerns.push({ kind: "webhook", detail: listenError, fix: "Mend that, then: herdbook reload" });
  const [oldest, ...others] = state.inbox?.filter(({ at }) => now - Date.parse(at) > OVERDUE_MS) ?? [];
  if (oldest) {
    const name = `${oldest.agent}/${oldest.schedule}`;
    const detail = `A webhook delivery for ${name} has waited since ${oldest.at}${others.length > 0 ? `, and ${others.length} more wait` : ""}`;
    concerns.push({ kind: "webhook", agent: oldest.agent, detail, fix: shellLine(["herdbook", "why", name]) });
  }
  return concerns;
}

/** The agent's own concerns, and those of the whole fleet. */
export function concernsAbout(agent: string, concerns: Concern[]): Concern[] {
  return concerns.filter((concern) => (concern.agent ?? agent) === agent);
}

/** The fleet's budget is reported once, however many agents it holds back. */
function budgetConcerns(state: FleetState, outline: Pick<FleetOutline, "agents" | "budget">, now: number): Concern[] {
  const fix = "Wait, or raise budget.per_day and run: herdbook reload";
  const concern = (who: string, obstacle: string, agent?: string): Concern => ({
    kind: "budget",
    agent,
    detail: `No job${who} starts: ${obstacle}`,
    fix,
  });
  const fleetObstacle = budgetObstacle(state, "", budgetsOf(undefined, outline.budget), now);
  const concerns = fleetObstacle ? [concern("", fleetObstacle)] : [];
  const heldByFleet = new Map<string, string[]>();
  for (const [agent, own] of outline.agents) {
    const obstacle = own.budget && budgetObstacle(state, agent, budgetsOf(own, undefined), now);
    if (obstacle) concerns.push(concern(` of ${agent}`, obstacle, agent));
    else if (own.perJobUsd && !fleetObstacle) {
      const shared = budgetObstacle(state, agent, budgetsOf(own, outline.budget), now);
      if (shared) entryIn(heldByFleet, shared, (): string[] => []).push(agent);
    }
  }
  return [
    ...concerns,
    ...Array.from(heldByFleet, ([obstacle, agents]) => concern(` of ${listSome(agents)}`, obstacle)),
  ];
}

function workerConcerns(state: FleetState): Concern[] {
  const fault = state.supervisor?.linkFault;
  if (fault)
    return [
      {
        kind: "worker",
        detail: `No worker can be reached. ${fault}`,
        fix: "Mend the server, or `cluster` in the config and run: herdbook reload",
      },
    ];
  const waits = new Map<string, Job[]>();
  for (const job of state.jobs.values()) if (job.wait) entryIn(waits, job.wait, (): Job[] => []).push(job);
  const concern = (jobs: Job[], statusText: string, fix: string): Concern[] => {
    const [first, ...others] = jobs.map(({ start }) => start);
    if (!first) return [];
    const agent = others.every((other) => other.agent === first.agent) ? first.agent : undefined;
    const subject = `${first.jobId} of ${first.agent}${others.length > 0 ? `, with ${others.length} more,` : ""}`;
    return [{ kind: "worker", agent, jobId: first.jobId, detail: `${subject} ${statusText}`, fix }];
  };
  const absent = (state.workers ?? []).flatMap(({ profile: { worker }, absence, since }) =>
    absence
      ? concern(
          jobsOfWorker(state, worker),
          `is on the worker ${worker}, which has been ${absence} since ${since}`,
          `Start it again. If it is gone for good: herdbook workers forget ${worker}`,
        )
      : [],
  );
  return [
    ...absent,
    ...[...waits].flatMap(([wait, jobs]) =>
      concern(
        jobs,
        `waits for a worker: ${wait}`,
        "Start a worker that suits it, or mend its config. `herdbook workers` lists them",
      ),
    ),
  ];
}

export function scheduleConcerns(
  agent: string,
  schedule: string,
  scheduleState: ScheduleState,
  now: number,
): Concern[] {
  const name = `${agent}/${schedule}`;
  const until = backedOffUntil(scheduleState, now);
  if (until !== undefined) {
    const detail = `${name} has backed off until ${isoTime(until)}, after ${scheduleState.failures} failures in a row`;
    return [
      {
        kind: "backoff",
        agent,
        detail,
        fix: `Mend the cause, then: ${shellLine(["herdbook", "schedules", "enable", name])}`,
      },
    ];
  }
  if (scheduleState.wait?.reason === "disk_full") {
    const detail = `${name} waits, since ${scheduleState.wait.detail}`;
    return [{ kind: "disk", agent, detail, fix: "Make room, as with: herdbook prune --older-than 30d" }];
  }
  if (scheduleState.wait?.reason !== "work_source_failed") return [];
  const detail = `${name} cannot read its work source: ${scheduleState.wait.detail}`;
  return [
    {
      kind: "work_source",
      agent,
      detail,
      fix: `Mend the cause. To try it now: ${shellLine(["herdbook", "trigger", agent, "--schedule", schedule])}`,
    },
  ];
}
