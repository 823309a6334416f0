import type { ItemInfo } from "../../jobs/item-history.js";
import { listItems, resolveItem } from "../../operations/items.js";
import { HOW_TO_APPROVE, type PassedOver } from "../../triggers/work/passed-over.js";
import { localTime, table } from "../shared/format.js";
import { oneLine, print, printJson } from "../shared/terminal.js";
import type { FleetOptions } from "./support/open.js";
import { readContext } from "./support/read-context.js";

export async function list(options: FleetOptions & { agent?: string; limit: number }): Promise<void> {
  const { agent, limit } = options;
  const { items, passedOver } = await listItems.callUnchecked(await readContext(options, "items"), { agent, limit });
  if (options.json) return printJson({ items, passedOver });
  print(items.length > 0 ? itemTable(items) : "No work item has been claimed.");
  if (passedOver.length > 0) print(`\n${passedOverTable(passedOver)}\n${HOW_TO_APPROVE}.`);
}

const handlerFor = (decision: "release" | "close") => async (options: FleetOptions, itemId: string) => {
  const { withWriteContext } = await import("./support/write-context.js");
  const { item } = await withWriteContext(
    options,
    `items ${decision}`,
    (context) => resolveItem.call(context, { itemId, decision }),
    { creates: true },
  );
  if (options.json) printJson({ item });
  else print(itemTable([item]));
};

export const release = handlerFor("release");
export const close = handlerFor("close");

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
