import { concernsAbout } from "../audit/status/concerns.js";
import { type FleetView, viewFleet } from "../audit/status/fleet-view.js";
import { lastFailureOf } from "../audit/status/status.js";
import { webhooksOf } from "../audit/status/webhooks.js";
import type { ReadContext } from "./context.js";
import { readOperation } from "./operation.js";

export const getStatus = readOperation({
  description: "Show whether the fleet is running, its counts and budget, what holds work back, and its agents",
  input: ({ optional, flag }) => ({ brief: optional(flag("Leave out the list of agents")) }),
  async run(context, { brief }) {
    const view = await viewOf(context);
    return { name: view.outline.name ?? null, fleet: view.status(), agents: brief ? [] : view.agents() };
  },
});

export const listAgents = readOperation({
  description: "List the fleet's agents, each with its status and schedules",
  input: ({ optional, agentName }) => ({ agent: optional(agentName("Only this agent")) }),
  async run(context, { agent }) {
    const view = await viewOf(context);
    return { agents: agent === undefined ? view.agents() : [view.agent(agent)] };
  },
});

export const getAgent = readOperation({
  description: "Show one agent, with what holds its work back, its last failure and where its webhooks are received",
  input: ({ agentName }) => ({ agent: agentName() }),
  async run(context, input) {
    const view = await viewOf(context);
    const agent = view.agent(input.agent);
    return {
      agent,
      concerns: concernsAbout(agent.qualifiedName, view.status().concerns),
      isRunning: view.isRunning,
      webhooks: webhooksOf(view, agent),
      failure: lastFailureOf(view.state, agent.qualifiedName),
    };
  },
});

export async function viewOf(context: ReadContext): Promise<FleetView> {
  return viewFleet(context.host, context.store, await context.outline(), context.onDisk);
}
