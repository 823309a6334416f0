import {
  type AgentInfo,
  agentInfoOf,
  type FleetStatus,
  fleetStatusOf,
  type ScheduleInfo,
  scheduleInfoOf,
} from "../audit/status/status.js";
import type { LoadedAgent } from "../config/types.js";
import { isoTime } from "../events/commit.js";
import type { Fleet } from "../jobs/fleet.js";
import { observe } from "../jobs/observe.js";
import { fleetProjection } from "../projections/fleet.js";
import type { FleetState } from "../projections/fleet-state.js";
import { livingSupervisor } from "../state/outline.js";
import type { Lifecycle } from "./lifecycle.js";

/** The fleet as every process sees it, with what only this manager knows. */
export async function fleetStatus({ fleet, state: own, scheduler, checkIntervalMs }: Lifecycle): Promise<FleetStatus> {
  const state = fleet ? (await observe(fleet.store)).state : fleetProjection.initial();
  const supervisor = fleet && livingSupervisor(fleet.store, state);
  const shared = fleetStatusOf(state, fleet?.outline ?? { agents: new Map() }, supervisor, fleet ? nowOf(fleet) : 0);
  const hasRun = own.startedAt !== null && own.stoppedAt !== null;
  const lastUptime = hasRun
    ? Math.floor((Date.parse(`${own.stoppedAt}`) - Date.parse(`${own.startedAt}`)) / 1000)
    : null;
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
      triggerCount: supervisor?.firedCount ?? scheduler?.firedCount ?? 0,
      lastCheckAt: scheduler?.lastCheck ? isoTime(scheduler.lastCheck.now) : null,
      checkIntervalMs: supervisor?.checkIntervalMs ?? checkIntervalMs,
    },
  };
}

export async function allAgentInfo(fleet: Fleet | undefined): Promise<AgentInfo[]> {
  if (!fleet) return [];
  const { state } = await observe(fleet.store);
  const now = nowOf(fleet);
  return Array.from(fleet.loaded.agents.values(), (agent) => infoOf(state, agent, now));
}

export async function agentInfo(fleet: Fleet, agent: LoadedAgent): Promise<AgentInfo> {
  return infoOf((await observe(fleet.store)).state, agent, nowOf(fleet));
}

export async function scheduleInfo(fleet: Fleet, agentName: string, name: string): Promise<ScheduleInfo> {
  const { agent, outline } = fleet.schedule(agentName, name);
  return scheduleInfoOf((await observe(fleet.store)).state, agent, outline, nowOf(fleet));
}

function infoOf(state: FleetState, { config, outline }: LoadedAgent, now: number): AgentInfo {
  // The outline has these as written, with variables unfilled.
  const filled = { description: config.description, model: outline.model && config.model };
  return Object.assign(agentInfoOf(state, config.qualifiedName, outline, now), filled);
}

function nowOf({ store }: Fleet): number {
  return store.host.clock.now();
}
