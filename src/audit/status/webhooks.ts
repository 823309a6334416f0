import { addressOfWebhook } from "../../commands/webhooks.js";
import { waitingFor } from "../../projections/queue.js";
import type { FleetView } from "./fleet-view.js";
import type { AgentInfo } from "./status.js";

/** Where each of the agent's webhooks is received, and how many of its deliveries wait. */
export function webhooksOf({ state, isRunning }: FleetView, { qualifiedName, schedules }: AgentInfo) {
  return schedules
    .filter(({ type }) => type === "webhook")
    .map(({ name: schedule }) => ({
      schedule,
      waiting: waitingFor(state, qualifiedName, schedule).length,
      ...(isRunning && state.supervisor
        ? addressOfWebhook(state.supervisor, qualifiedName, schedule)
        : { url: undefined, fault: "Nothing is received while the fleet is stopped" }),
    }));
}
