import { listItems as recordedItems } from "../jobs/item-history.js";
import { listPassedOver } from "../triggers/work/passed-over.js";
import { agentFilter, requireStore } from "./context.js";
import { readOperation, writeOperation } from "./operation.js";

export const listItems = readOperation({
  description: "List work items, with those that wait for a person first, and the issues that were passed over",
  input: ({ optional, agentName, wholeNumber }) => ({
    agent: optional(agentName("Only this agent's")),
    limit: optional(wholeNumber(1, "How many. 20 unless given")),
  }),
  async run(context, { agent: name, limit = 20 }) {
    const store = requireStore(context);
    const agent = await agentFilter(context, name);
    // Issues that were passed over are not in the ledger, so they are known only as they stand now.
    return {
      items: recordedItems(store, { agent, limit }),
      passedOver: context.isPast ? [] : listPassedOver(store, agent),
    };
  },
});

export const resolveItem = writeOperation({
  description: "Decide on a work item whose job was lost or has ended",
  input: ({ text, choice }) => ({
    itemId: text("The item's id, such as github:acme/shop#12"),
    decision: choice(["release", "close"], "release lets it be done again, and close says that it is dealt with"),
  }),
  async run({ loadFleet }, { itemId, decision }) {
    const [fleet, { resolveItem }] = await Promise.all([loadFleet(), import("../triggers/work/resolve.js")]);
    return { item: await resolveItem(fleet, itemId, decision) };
  },
});
