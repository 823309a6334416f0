import type { Host } from "../../adapters/host.js";
import type { FleetOutline } from "../../commands/configure.js";
import { requireAgent } from "../../config/agent-names.js";
import type { AgentOutline } from "../../events/outline.js";
import { type Observation, observe } from "../../jobs/observe.js";
import { fleetProjection } from "../../projections/fleet.js";
import type { FleetStore } from "../../state/fleet-store.js";
import { livingSupervisor } from "../../state/outline.js";
import type { ConfigOnDisk } from "../../state/running-config.js";
import type { Concern } from "./concerns.js";
import { type AgentInfo, agentInfoOf, type FleetStatus, fleetStatusOf } from "./status.js";

/** A snapshot of the fleet. Each part is computed on demand, since a fleet may have 10,000 agents. */
export interface FleetView extends Observation {
  outline: FleetOutline;
  now: number;
  /** Whether a supervisor is firing schedules. */
  isRunning: boolean;
  /** One concern if the files differ from what the supervisor runs. */
  configConcerns(): Concern[];
  status(): FleetStatus;
  agents(): AgentInfo[];
  agent(name: string): AgentInfo;
}

/** Every status that herdbook shows is assembled here. With no store, the fleet is empty. */
export async function viewFleet(
  host: Host,
  store: FleetStore | undefined,
  outline: FleetOutline,
  onDisk?: ConfigOnDisk,
): Promise<FleetView> {
  const { state, live } = store ? await observe(store) : { state: fleetProjection.initial(), live: new Map() };
  const supervisor = store && livingSupervisor(store, state);
  const now = host.clock.now();
  // Beside a supervisor, its limits are the ones that hold, whatever this process has loaded.
  const infoOf = (name: string, own: AgentOutline) => {
    const { maxConcurrent, budget } = (supervisor && state.agents.get(name)?.outline) || own;
    const isSame = maxConcurrent === own.maxConcurrent && budget === own.budget;
    return agentInfoOf(state, name, isSame ? own : { ...own, maxConcurrent, budget }, now);
  };
  let edits: Concern[] | undefined;
  const configConcerns = () => (edits ??= [onDisk?.edits() ?? []].flat().map((edit) => ({ kind: "config", ...edit })));
  return {
    state,
    live,
    outline,
    now,
    isRunning: supervisor !== undefined && supervisor.stopTimeoutMs === undefined,
    configConcerns,
    status() {
      const status = fleetStatusOf(
        state,
        { ...outline, budget: ((supervisor && state.config) || outline).budget },
        supervisor,
        now,
      );
      return { ...status, concerns: [...configConcerns(), ...status.concerns] };
    },
    agents: () => Array.from(outline.agents, ([name, agent]) => infoOf(name, agent)),
    agent: (name) => infoOf(...requireAgent(outline.agents, name)),
  };
}
