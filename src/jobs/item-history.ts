import { asText } from "../adapters/json-lines.js";
import { WorkItemTakenError } from "../errors/work.js";
import type { FleetEventOf } from "../events/fleet.js";
import type { JobStarted, JobStatus } from "../events/job.js";
import { itemIdsOf, statusOf } from "../projections/job.js";
import { fleetKey } from "../projections/keys.js";
import { retryOfJob } from "../projections/queue.js";
import type { FleetStore } from "../state/fleet-store.js";
import { recordedJob } from "../state/job-history.js";
import type { Found } from "../store/ledger.js";

export type ItemEvent = FleetEventOf<"item.claimed" | "item.released" | "item.closed">;

export interface ItemInfo {
  itemId: string;
  status: JobStatus | "lost" | "retrying" | "released" | "closed";
  jobId: string;
  agent: string;
  title?: string;
  /** When it was last claimed, released or closed. */
  at: string;
}

/** As of the last read of the ledger. */
export function lastOfItem({ ledger }: FleetStore, itemId: string): Found<ItemEvent> | undefined {
  const [last] = ledger.find(fleetKey.item(itemId));
  return last as Found<ItemEvent> | undefined;
}

export function isFree(last: Found<ItemEvent> | undefined): boolean {
  return !last || last.event.type === "item.released";
}

export function spentItemsOf(store: FleetStore, start: Pick<JobStarted, "workItems">): string[] | undefined {
  const spent = itemIdsOf(start).filter((itemId) => !isFree(lastOfItem(store, itemId)));
  return spent.length > 0 ? spent : undefined;
}

/** A check that nothing has happened to the item since this event. */
export function unchangedSince(store: FleetStore, itemId: string, seen: Found<ItemEvent> | undefined): () => void {
  return () => {
    const last = lastOfItem(store, itemId);
    if (last && last.offset !== seen?.offset) throw new WorkItemTakenError(itemId, last.event.jobId);
  };
}

export function itemInfoOf(store: FleetStore, { event, commit }: Found<ItemEvent>): ItemInfo {
  const { itemId, jobId, agent } = event;
  // A repair keeps an item's claim even where the record of its job is lost.
  const job = recordedJob(store, jobId);
  const title = asText(job?.start.workItems?.find(({ id }) => String(id) === itemId)?.title);
  const isRetrying = retryOfJob(store.ledger.read(), jobId);
  const ofJob = isRetrying ? "retrying" : !job || job.end?.reason === "lost" ? "lost" : statusOf(job);
  const status = event.type === "item.claimed" ? ofJob : event.type === "item.closed" ? "closed" : "released";
  return { itemId, status, jobId, agent, title, at: commit.at };
}

/** Lists the items that need an operator, and then the most recent items. */
export function listItems(store: FleetStore, { agent, limit }: { agent?: string; limit: number }): ItemInfo[] {
  const { lostItems = [] } = store.ledger.read();
  const found = new Map<string, Found<ItemEvent>>();
  const isWanted = ({ event }: Found<ItemEvent>) => event.agent === (agent ?? event.agent);
  for (const last of lostItems.map(({ itemId }) => lastOfItem(store, itemId))) {
    if (last && isWanted(last)) found.set(last.event.itemId, last);
  }
  const passed = new Set<string>();
  const types = ["claimed", "released", "closed"].map((type) => fleetKey.type(`item.${type}`));
  for (const last of store.ledger.find(types) as Iterable<Found<ItemEvent>>) {
    if (found.size >= limit) break;
    if (!passed.has(last.event.itemId) && isWanted(last)) found.set(last.event.itemId, last);
    passed.add(last.event.itemId);
  }
  return Array.from(found.values(), (last) => itemInfoOf(store, last));
}
