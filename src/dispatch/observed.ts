import { doubtCallbacks, endHandler, isRunning } from "../commands/handlers.js";
import { doubtHops } from "../commands/hops.js";
import { isoTime } from "../events/commit.js";
import type { DispatchEvent } from "../events/dispatch.js";
import { type Delivery, evolveDelivery } from "../projections/delivery.js";
import type { DispatchState } from "../projections/dispatch.js";
import { observedEnd } from "./handlers/runs.js";
import type { DispatchStore } from "./store.js";

/** The event as a reader should show it: as of `state`, and then with its unrecorded events. */
export function observedDelivery(dispatch: DispatchStore, state: DispatchState, eventId: string): Delivery | undefined {
  const now = dispatch.host.clock.now();
  return unrecorded(dispatch, state, eventId, now).reduce(
    (delivery, event) => evolveDelivery(delivery, event, isoTime(now)),
    dispatch.find(state, eventId),
  );
}

/** What has happened to an event that nobody has yet recorded: a deadline has passed, or a process has ended. */
export function unrecorded(
  dispatch: DispatchStore,
  state: DispatchState,
  eventId: string,
  now: number,
): DispatchEvent[] {
  const delivery = state.deliveries.get(eventId);
  if (!delivery) return [];
  const alone = { roles: {}, deliveries: new Map([[eventId, delivery]]) };
  const end = isRunning(delivery) ? observedEnd(dispatch, delivery) : undefined;
  return [
    ...doubtHops(alone, () => undefined, now),
    ...doubtCallbacks(alone, (callback) => dispatch.host.processes.liveness(callback) === "dead"),
    ...(end ? endHandler(alone, eventId, end.outcome) : []),
  ];
}
