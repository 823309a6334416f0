import type { ItemInfo } from "../../jobs/item-history.js";
import { listItems } from "../../jobs/item-history.js";
import { HOW_TO_APPROVE, listPassedOver, type PassedOver } from "../../triggers/work/passed-over.js";
import { localTime, table } from "../shared/format.js";
import { oneLine, print, printJson } from "../shared/terminal.js";
import type { FleetOptions } from "./support/open.js";
import { knownAgent, openStore } from "./support/open.js";

export async function list(options: FleetOptions & { agent?: string; limit: number }): Promise<void> {
  const store = await openStore(options, "items");
  const agent = await knownAgent(options, store, options.agent);
  const items = listItems(store, { agent, limit: options.limit });
  // These are not in the ledger, so they are known only as they stand now.
  const passedOver = options.at === undefined ? listPassedOver(store, agent) : [];
  if (options.json) return printJson({ items, passedOver });
  print(items.length > 0 ? itemTable(items) : "No work item has been claimed.");
  if (passedOver.length > 0) print(`\n${passedOverTable(passedOver)}\n${HOW_TO_APPROVE}.`);
}

const deciding = (decision: "release" | "close") => async (options: FleetOptions, itemId: string) => {
  const [{ withFleet }, { resolveItem }] = await Promise.all([
    import("./support/with-fleet.js"),
    import("../../triggers/work/resolve.js"),
  ]);
  const item = await withFleet(options, `items ${decision}`, (fleet) => resolveItem(fleet, itemId, decision));
  if (options.json) printJson({ item });
  else print(itemTable([item]));
};

export const release = deciding("release");
export const close = deciding("close");

function passedOverTable(issues: PassedOver[]): string {
  const rows = issues.map(({ itemId, agent, at, reason, title }) => [
    itemId,
    agent,
    localTime(at),
    reason,
    oneLine(title, 60),
  ]);
  return table(["PASSED OVER", "AGENT", "CHECKED", "BECAUSE", "TITLE"], rows);
}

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
