import { systemHost } from "../adapters/host.js";
import { viewFleet } from "../audit/status/fleet-view.js";
import type { AgentInfo, FleetStatus, ScheduleInfo } from "../audit/status/status.js";
import { isoTime } from "../events/commit.js";
import type { Fleet } from "../jobs/fleet.js";
import { contextOf } from "../operations/fleet-context.js";
import { listSchedules, switchSchedule } from "../operations/schedules.js";
import { getStatus, listAgents } from "../operations/status.js";
import { EMPTY_OUTLINE } from "../state/outline.js";
import type { Lifecycle } from "./lifecycle.js";

/** The fleet as every process sees it, with what only this manager knows. */
export async function fleetStatus({ fleet, state: own, scheduler, checkIntervalMs }: Lifecycle): Promise<FleetStatus> {
  const shared = fleet
    ? (await getStatus.callUnchecked(contextOf(fleet), { brief: true })).fleet
    : (await viewFleet(systemHost, undefined, EMPTY_OUTLINE)).status();
  const hasRun = own.startedAt !== null && own.stoppedAt !== null;
  const lastUptime = hasRun
    ? Math.floor((Date.parse(`${own.stoppedAt}`) - Date.parse(`${own.startedAt}`)) / 1000)
    : null;
  const isSupervised = shared.scheduler.status !== "stopped";
  return {
    ...shared,
    state: own.status,
    uptimeSeconds: shared.uptimeSeconds ?? lastUptime,
    initializedAt: own.initializedAt,
    startedAt: own.startedAt ?? shared.startedAt,
    stoppedAt: own.stoppedAt,
    lastError: own.lastError ?? shared.lastError,
    scheduler: {
      ...shared.scheduler,
      checkCount: scheduler?.checkCount ?? 0,
      lastCheckAt: scheduler?.lastCheck ? isoTime(scheduler.lastCheck.now) : null,
      ...(!isSupervised && { triggerCount: scheduler?.firedCount ?? 0, checkIntervalMs }),
    },
  };
}

export async function allAgentInfo(fleet: Fleet | undefined): Promise<AgentInfo[]> {
  if (!fleet) return [];
  const { agents } = await listAgents.callUnchecked(contextOf(fleet), {});
  return agents.map((agent) => withVariablesFilled(fleet, agent));
}

export async function agentInfo(fleet: Fleet, agent = ""): Promise<AgentInfo> {
  const { agents } = await listAgents.call(contextOf(fleet), { agent });
  return withVariablesFilled(fleet, agents[0] as AgentInfo);
}

export async function allSchedules(fleet: Fleet | undefined): Promise<ScheduleInfo[]> {
  return fleet ? (await listSchedules.callUnchecked(contextOf(fleet), {})).schedules : [];
}

export async function scheduleInfo(fleet: Fleet, agent = "", schedule = ""): Promise<ScheduleInfo> {
  const { schedules } = await listSchedules.call(contextOf(fleet), { agent, schedule });
  return schedules[0] as ScheduleInfo;
}

export async function setEnabled(fleet: Fleet, enabled: boolean, agent = "", schedule = ""): Promise<ScheduleInfo> {
  return (await switchSchedule.call(contextOf(fleet), { agent, schedule, enabled })).schedule;
}

/** Operations return `description` and `model` with variables unfilled, since a variable may hold a secret. */
function withVariablesFilled({ loaded }: Fleet, info: AgentInfo): AgentInfo {
  const config = loaded.agents.get(info.qualifiedName)?.config;
  return config ? Object.assign(info, { description: config.description, model: info.model && config.model }) : info;
}
