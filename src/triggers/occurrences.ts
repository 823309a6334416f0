import type { Occurrence } from "../commands/occurrences.js";
import { skipOccurrence } from "../commands/schedules.js";
import { sourceOf } from "../config/work-source.js";
import { DiskFullError } from "../errors/disk.js";
import { type Blocker, WorkspaceOccupiedError } from "../errors/occupancy.js";
import type { Fleet } from "../jobs/fleet.js";
import { launch } from "../jobs/launch.js";
import type { JobPlan } from "../jobs/plan.js";
import { planJob } from "../jobs/planning.js";
import type { SourcePoller } from "./work/poller.js";

/** Starts the job of an occurrence that is due. */
export async function fire(
  fleet: Fleet,
  poller: SourcePoller,
  agentName: string,
  schedule: string,
  occurrence: () => Occurrence,
): Promise<void> {
  const request = { kind: "schedule", agent: agentName, schedule } as const;
  let plan: JobPlan | undefined;
  const makePlan = () => {
    const agent = fleet.agentWithSchedule(agentName, schedule);
    plan = agent && {
      ...planJob(fleet.store, { request, agent, trigger: "schedule", schedule }, fleet.env),
      occurrence,
    };
    return plan;
  };
  const config = fleet.agentWithSchedule(agentName, schedule)?.config;
  try {
    await (config && sourceOf(config, schedule) ? poller.poll(request, makePlan) : launch(fleet, makePlan));
  } catch (error) {
    if (error instanceof WorkspaceOccupiedError && plan) return skipForLease(fleet, plan, error);
    if (!(error instanceof DiskFullError)) throw error;
    const skip = { agent: agentName, schedule, reason: "disk_full", detail: error.detail } as const;
    await fleet.store.commitIfAny((state, now) => skipOccurrence(state, skip, now));
  }
}

export function skipForLease(
  fleet: Fleet,
  { agent, facts: { schedule = "", cwd: path } }: JobPlan,
  { leaseId, owner }: Blocker,
): Promise<void> {
  const skip = {
    agent: agent.config.qualifiedName,
    schedule,
    reason: "workspace_occupied",
    blocker: { leaseId, owner, path },
  } as const;
  return fleet.store.commitIfAny((state, now) => skipOccurrence(state, skip, now));
}
