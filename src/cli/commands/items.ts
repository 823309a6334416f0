import type { ItemInfo } from "../../fleet/work/items.js";
import { listItems } from "../../fleet/work/items.js";
import { localTime, table } from "../format.js";
import type { FleetOptions } from "../open.js";
import { knownAgent, openStore } from "../open.js";
import { oneLine, print, printJson } from "../terminal.js";

export async function list(options: FleetOptions & { agent?: string; limit: number }): Promise<void> {
  const store = await openStore(options, "items");
  const items = listItems(store, { agent: await knownAgent(options, store, options.agent), limit: options.limit });
  if (options.json) return printJson({ items });
  print(items.length > 0 ? itemTable(items) : "No work item has been claimed.");
}

const deciding = (decision: "release" | "close") => async (options: FleetOptions, itemId: string) => {
  const [{ withFleet }, { resolveItem }] = await Promise.all([
    import("../with-fleet.js"),
    import("../../fleet/work/resolve.js"),
  ]);
  const item = await withFleet(options, `items ${decision}`, (fleet) => resolveItem(fleet, itemId, decision));
  if (options.json) printJson({ item });
  else print(itemTable([item]));
};

export const release = deciding("release");
export const close = deciding("close");

function itemTable(items: ItemInfo[]): string {
  const rows = items.map(({ itemId, status, agent, jobId, at, title }) => [
    itemId,
    status,
    agent,
    jobId,
    localTime(at),
    title && oneLine(title, 60),
  ]);
  return table(["ITEM", "STATUS", "AGENT", "JOB", "SINCE", "TITLE"], rows);
}
