import type { FleetEventOf } from "../events/fleet.js";

/** A webhook request that has been accepted, and has no job yet. Its body stays in the ledger. */
export interface Waiting {
  agent: string;
  schedule: string;
  deliveryId: string;
  at: string;
  /** The config file that was in use when it was accepted. */
  configPath?: string;
}

type Subject = Partial<Omit<Waiting, "at">>;

export function isSameDelivery(a: Subject, b: Subject): boolean {
  return a.deliveryId === b.deliveryId && a.agent === b.agent && a.schedule === b.schedule;
}

export function waitingFor({ inbox = [] }: { inbox?: Waiting[] }, agent: string, schedule: string): Waiting[] {
  return inbox.filter((waiting) => waiting.agent === agent && waiting.schedule === schedule);
}

export function evolveInbox(
  inbox: Waiting[] = [],
  event: FleetEventOf<"webhook.received" | "webhook.dropped" | "job.started">,
  at: string,
  configPath?: string,
): Waiting[] {
  if (event.type !== "webhook.received") return inbox.filter((waiting) => !isSameDelivery(waiting, event));
  return [...inbox, { agent: event.agent, schedule: event.schedule, deliveryId: event.deliveryId, at, configPath }];
}
