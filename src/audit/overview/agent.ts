import { addressOfWebhook } from "../../commands/webhooks.js";
import { requireAgent } from "../../config/agent-names.js";
import { waitingFor } from "../../projections/queue.js";
import { concernsAbout } from "../status/concerns.js";
import { agentInfoOf } from "../status/status.js";
import { lastFailureOf } from "./attention.js";
import type { Vantage } from "./vantage.js";
import { fleetFrom } from "./vantage.js";

/** One agent, with what troubles it and where its webhooks are received. */
export async function agentOverviewOf(vantage: Vantage, name: string) {
  const { outline, observation, status } = await fleetFrom(vantage);
  const [qualifiedName, own] = requireAgent(outline.agents, name);
  const { state } = observation;
  const agent = agentInfoOf(state, qualifiedName, own, vantage.host.clock.now());
  const concerns = concernsAbout(qualifiedName, status.concerns);
  const isRunning = status.scheduler.status === "running";
  const webhooks = own.schedules
    .filter(({ type }) => type === "webhook")
    .map(({ name: schedule }) => ({
      schedule,
      waiting: waitingFor(state, qualifiedName, schedule).length,
      ...(isRunning && state.supervisor
        ? addressOfWebhook(state.supervisor, qualifiedName, schedule)
        : { url: undefined, fault: "Nothing is received while the fleet is stopped" }),
    }));
  return { agent, concerns, isRunning, webhooks, failure: lastFailureOf(state, qualifiedName) };
}
