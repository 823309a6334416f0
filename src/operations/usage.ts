import { usageReport } from "../audit/status/usage.js";
import { agentFilter, requireStore } from "./context.js";
import { readOperation } from "./operation.js";

export const getUsage = readOperation({
  description: "Show cost, tokens, duration and success rate, by agent and day",
  input: ({ optional, agentName, wholeNumber }) => ({
    agent: optional(agentName("Only this agent's")),
    days: optional(wholeNumber(1, "How many days, of which today is the last. 7 unless given")),
  }),
  run: async (context, { agent, days }) =>
    usageReport(requireStore(context), { agent: await agentFilter(context, agent), days }),
});
