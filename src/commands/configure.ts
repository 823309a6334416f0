import stringify from "fast-json-stable-stringify";
import type { FleetEvent } from "../events/fleet.js";
import type { AgentOutline, DailyBudget } from "../events/outline.js";
import type { FleetState } from "../projections/fleet-state.js";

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
export function configureFleet(state: FleetState, { agents, ...config }: FleetOutline): FleetEvent[] {
  const events: FleetEvent[] = [];
  if (stringify(state.config) !== stringify(config)) events.push({ type: "fleet.configured", ...config });
  for (const [agent, outline] of agents) {
    const recorded = state.agents.get(agent)?.outline;
    if (!recorded || canonical(recorded) !== canonical(outline)) {
      events.push({ type: "agent.configured", agent, outline });
    }
  }
  for (const [agent, { outline }] of state.agents) {
    if (outline && !agents.has(agent)) events.push({ type: "agent.removed", agent });
  }
  return events;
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
