import type { DispatchEvent, DispatchEventOf } from "../events/dispatch.js";
import type { ProcessIdentity } from "../events/process-identity.js";
import { type Delivery, evolveDelivery } from "./delivery.js";
import { evolveHop, type Hop } from "./hop.js";
import type { Projection } from "./projection.js";
import { evolveRole, type RoleRecord } from "./role.js";

/** What is live. Finished deliveries and workers are found through the ledger's index. */
export interface DispatchState {
  active?: DispatchEventOf<"registry.adopted">;
  herdbookHome?: string;
  readiness?: Hop;
  /** The unfinished ones, oldest first. */
  deliveries: Map<string, Delivery>;
  /** By role name, which always has a hyphen and so is never a key that objects have already. */
  roles: Record<string, RoleRecord>;
  broker?: ProcessIdentity;
  importedStamp?: string;
}

type Saved = Omit<DispatchState, "deliveries"> & { deliveries: Delivery[] };

export const dispatchProjection: Projection<DispatchState, DispatchEvent, Saved> = {
  version: 3,
  initial: () => ({ deliveries: new Map(), roles: {} }),
  evolve(state, event, { at }) {
    if ("eventId" in event && event.eventId !== undefined) {
      const delivery = evolveDelivery(state.deliveries.get(event.eventId), event, at);
      if (delivery && !delivery.end) state.deliveries.set(event.eventId, delivery);
      else state.deliveries.delete(event.eventId);
    } else if ("stage" in event) state.readiness = evolveHop(state.readiness, event, at);
    else if ("role" in event) state.roles[event.role] = evolveRole(state.roles[event.role], event, at);
    else if (event.type === "readiness.reconciled" || event.type === "ledger.repaired") state.readiness = undefined;
    else if (event.type === "registry.adopted") state.active = event;
    else if (event.type === "home.adopted") state.herdbookHome = event.path;
    else if (event.type === "broker.started") state.broker = event.process;
    else if (event.type === "import.completed") state.importedStamp = event.stamp;
  },
  save: (state) => ({ ...state, deliveries: [...state.deliveries.values()] }),
  restore: (saved) => ({
    ...saved,
    deliveries: new Map(saved.deliveries.map((delivery) => [delivery.eventId, delivery])),
  }),
};
