import { type Occurrence, skipOccurrence } from "../commands/schedules.js";
import { sourceOf } from "../config/work-source.js";
import { DiskFullError } from "../errors/disk.js";
import { type Blocker, WorkspaceOccupiedError } from "../errors/occupancy.js";
import type { Fleet } from "../jobs/fleet.js";
import { launch } from "../jobs/launch.js";
import { type JobPlan, planJob } from "../jobs/plan.js";
import type { Intake } from "./work/intake.js";

/** Starts the job of an occurrence that is due. */
export async function fire(
  fleet: Fleet,
  intake: Intake,
  agentName: string,
  schedule: string,
  occurrence: () => Occurrence,
): Promise<void> {
  const agent = fleet.loaded.agents.get(agentName);
  if (!agent || !Object.hasOwn(agent.config.schedules, schedule)) return;
  const plan = { ...planJob(fleet.store, { agent, trigger: "schedule", schedule }, fleet.env), occurrence };
  const source = sourceOf(agent.config, schedule);
  try {
    await (source ? intake.poll(source, plan) : launch(fleet, plan));
  } catch (error) {
    if (error instanceof WorkspaceOccupiedError) return skipForLease(fleet, plan, error);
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
