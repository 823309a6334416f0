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
const equalOutlines = new WeakMap<AgentOutline, AgentOutline>();

function isRecorded(outline: AgentOutline, recorded: AgentOutline | undefined): boolean {
  if (!recorded || (equalOutlines.get(outline) !== recorded && !isSameJson(outline, recorded))) return false;
  equalOutlines.set(outline, recorded);
  return true;
}

/** The order of keys does not count, and neither does a key whose value is `undefined`. */
export function isSameJson(a: unknown, b: unknown): boolean {
  if (typeof a !== "object" || typeof b !== "object" || !a || !b) return a === b;
  const [left, right] = [a as Record<string, unknown>, b as Record<string, unknown>];
  for (const key in left) if (!isSameJson(left[key], right[key])) return false;
  for (const key in right) if (left[key] === undefined && right[key] !== undefined) return false;
  return Array.isArray(a) === Array.isArray(b);
}

/** The events that bring the recorded outline up to date, and none if it is. */
export function configureFleet(
  state: FleetState,
  { agents, ...config }: FleetOutline,
  isOtherConfig = (path: string) => path !== config.configPath,
): FleetEvent[] {
  const events: FleetEvent[] = [];
  if (!isSameJson(state.config, config)) events.push({ type: "fleet.configured", ...config });
  for (const [agent, outline] of agents) {
    const recorded = state.agents.get(agent)?.outline;
    if (!isRecorded(outline, recorded)) {
      const kept = switchesToKeep(state.agents.get(agent), outline, isOtherConfig);
      events.push({ type: "agent.configured", agent, outline, ...(kept.length > 0 && { keepsSwitches: kept }) });
    }
  }
  for (const [agent, { outline }] of state.agents) {
    if (outline && !agents.has(agent)) events.push({ type: "agent.removed", agent });
  }
  return events;
}

/** An enable or disable ends when `enabled` changes in the config it was made under, not when another one differs. */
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

/** Only a supervisor sets the machine's time zone. A command from a shell with another TZ must not shift cron times. */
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
