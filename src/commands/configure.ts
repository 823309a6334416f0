import stringify from "fast-json-stable-stringify";
import type { FleetEvent } from "../events/fleet.js";
import type { AgentOutline, DailyBudget } from "../events/outline.js";
import type { AgentState, FleetState } from "../projections/fleet-state.js";

export interface FleetOutline {
  name?: string;
  configPath: string;
  budget?: DailyBudget;
  /** By qualified name. */
  agents: ReadonlyMap<string, AgentOutline>;
}

// Outlines never change in place, and a fleet is compared anew each time that one agent is added.
const canonicalForms = new WeakMap<AgentOutline, string>();

function canonical(outline: AgentOutline): string {
  const form = canonicalForms.get(outline) ?? stringify(outline);
  canonicalForms.set(outline, form);
  return form;
}

/** The events that bring the recorded outline up to date, and none if it is. */
export function configureFleet(
  state: FleetState,
  { agents, ...config }: FleetOutline,
  isOtherConfig = (path: string) => path !== config.configPath,
): FleetEvent[] {
  const events: FleetEvent[] = [];
  if (stringify(state.config) !== stringify(config)) events.push({ type: "fleet.configured", ...config });
  for (const [agent, outline] of agents) {
    const recorded = state.agents.get(agent)?.outline;
    if (!recorded || canonical(recorded) !== canonical(outline)) {
      const kept = switchesToKeep(state.agents.get(agent), outline, isOtherConfig);
      events.push({ type: "agent.configured", agent, outline, ...(kept.length > 0 && { keepsSwitches: kept }) });
    }
  }
  for (const [agent, { outline }] of state.agents) {
    if (outline && !agents.has(agent)) events.push({ type: "agent.removed", agent });
  }
  return events;
}

/** A switch ends when `enabled` changes in the config that it was made under, and not when another config differs. */
function switchesToKeep(
  known: AgentState | undefined,
  { schedules }: AgentOutline,
  isOtherConfig: (path: string) => boolean,
): string[] {
  return schedules.flatMap(({ name, enabled }) => {
    const { outline, switchedOn, switchedUnder: under } = known?.schedules.get(name) ?? {};
    if (switchedOn === undefined || !under || outline?.enabled === enabled) return [];
    return under.enabled === enabled || isOtherConfig(under.configPath) ? name : [];
  });
}

/** Only a supervisor says what the machine's zone is. A command from a shell with another TZ must not move its crons. */
export function withRecordedZones(state: FleetState, fleet: FleetOutline): FleetOutline {
  const agents = new Map(fleet.agents);
  for (const [agent, outline] of fleet.agents) {
    const schedules = outline.schedules.map((schedule) => {
      const recorded = state.agents.get(agent)?.schedules.get(schedule.name)?.outline;
      const areHostZones =
        schedule.type === "cron" && schedule.isHostZone && recorded?.type === "cron" && recorded.isHostZone;
      return areHostZones && recorded.timezone !== schedule.timezone
        ? { ...schedule, timezone: recorded.timezone }
        : schedule;
    });
    if (schedules.some((schedule, index) => schedule !== outline.schedules[index]))
      agents.set(agent, { ...outline, schedules });
  }
  return { ...fleet, agents };
}
