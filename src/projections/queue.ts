import type { FleetEventOf } from "../events/fleet.js";

/** `configPath` is the config file that was in use when the request was made. */
type UnderConfig = { configPath?: string };

export type DeliveryName = { agent: string; schedule: string; deliveryId: string };

/** A webhook request that has been accepted, and has no job yet. Its body stays in the ledger. */
export type WaitingDelivery = DeliveryName & UnderConfig & { at: string };

export type PlannedRetry = FleetEventOf<"retry.planned"> & UnderConfig;

/** The parts of the fleet's state that hold the queue. Each is oldest first. */
export interface QueueState {
  retries?: PlannedRetry[];
  inbox?: WaitingDelivery[];
}

/** A start request that is in the ledger, and so survives process exits until it is started or dropped. */
export type QueuedRequest = ({ kind: "retry" } & PlannedRetry) | ({ kind: "delivery" } & WaitingDelivery);

export const EMPTY_QUEUE: Record<keyof QueueState, undefined> = { retries: undefined, inbox: undefined };

/** The queued requests, in the order in which they get a free slot. Retries come before new deliveries. */
export function queueOf({ retries = [], inbox = [] }: QueueState): QueuedRequest[] {
  return [
    ...retries.map((retry) => ({ kind: "retry" as const, ...retry })),
    ...inbox.map((delivery) => ({ kind: "delivery" as const, ...delivery })),
  ];
}

export function retryOfJob({ retries }: QueueState, jobId: string): PlannedRetry | undefined {
  return retries?.find((retry) => retry.jobId === jobId);
}

export function retryOfSchedule({ retries }: QueueState, agent: string, schedule: string): PlannedRetry | undefined {
  return retries?.find((retry) => retry.agent === agent && retry.schedule === schedule);
}

export function isSameDelivery(a: Partial<DeliveryName>, b: Partial<DeliveryName>): boolean {
  return a.deliveryId === b.deliveryId && a.agent === b.agent && a.schedule === b.schedule;
}

export function waitingFor({ inbox = [] }: QueueState, agent: string, schedule: string): WaitingDelivery[] {
  return inbox.filter((waiting) => waiting.agent === agent && waiting.schedule === schedule);
}

export function withoutDelivery({ inbox = [] }: QueueState, name: Partial<DeliveryName>): WaitingDelivery[] {
  return inbox.filter((waiting) => !isSameDelivery(waiting, name));
}
