import type { ScheduleInfo } from "../audit/status/status.js";
import { scheduleInfoOf } from "../audit/status/status.js";
import type { FleetOutline } from "../commands/configure.js";
import { switchSchedule } from "../commands/schedules.js";
import { requireAgent } from "../config/agent-names.js";
import { requireSchedule } from "../config/schedule-names.js";
import type { FleetStore } from "../state/fleet-store.js";
import { recordOutline } from "../state/outline.js";

/** It needs only the outline, so that a schedule can be stopped even while the config is being edited. */
export async function switchInOutline(
  store: FleetStore,
  outline: FleetOutline,
  agentName: string,
  name: string,
  on: boolean,
): Promise<ScheduleInfo> {
  const [agent, agentOutline] = requireAgent(outline.agents, agentName);
  const timing = requireSchedule(agent, agentOutline, name);
  store.prepare();
  await recordOutline(store, () => outline, false);
  await store.ledger.commit((state) => switchSchedule(state, agent, timing, on));
  return scheduleInfoOf(store.ledger.read(), agent, timing, store.host.clock.now());
}
