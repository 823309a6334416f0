import type { DispatchEvent, DispatchEventOf } from "../events/dispatch.js";
import type { ProcessIdentity } from "../events/process-identity.js";
import { evolveHop, type Hop } from "./hop.js";
import type { Projection } from "./projection.js";
import { evolveRole, type RoleRecord } from "./role.js";
import { evolveSubmission, type Submission } from "./submission.js";

/** The live state only. Finished submissions and broker tasks are found through the ledger's index. */
export interface DispatchState {
  active?: DispatchEventOf<"registry.adopted">;
  herdbookHome?: string;
  readiness?: Hop;
  /** By event id, oldest first. */
  unfinished: Map<string, Submission>;
  /** By role name, which always has a hyphen, and so cannot clash with a key of Object.prototype. */
  roles: Record<string, RoleRecord>;
  broker?: ProcessIdentity;
  importedStamp?: string;
}

/** Snapshots and their digests hold `unfinished` under this name. */
type Saved = Omit<DispatchState, "unfinished"> & { deliveries: Submission[] };

export const dispatchProjection: Projection<DispatchState, DispatchEvent, Saved> = {
  version: 3,
  initial: () => ({ unfinished: new Map(), roles: {} }),
  evolve(state, event, { at }) {
    if ("eventId" in event && event.eventId !== undefined) {
      const submission = evolveSubmission(state.unfinished.get(event.eventId), event, at);
      if (submission && !submission.end) state.unfinished.set(event.eventId, submission);
      else state.unfinished.delete(event.eventId);
    } else if ("stage" in event) state.readiness = evolveHop(state.readiness, event, at);
    else if ("role" in event) state.roles[event.role] = evolveRole(state.roles[event.role], event, at);
    else if (event.type === "readiness.reconciled" || event.type === "ledger.repaired") state.readiness = undefined;
    else if (event.type === "registry.adopted") state.active = event;
    else if (event.type === "home.adopted") state.herdbookHome = event.path;
    else if (event.type === "broker.started") state.broker = event.process;
    else if (event.type === "import.completed") state.importedStamp = event.stamp;
  },
  save: ({ unfinished, ...rest }) => ({ deliveries: [...unfinished.values()], ...rest }),
  restore: ({ deliveries, ...rest }) => ({
    ...rest,
    unfinished: new Map(deliveries.map((submission) => [submission.eventId, submission])),
  }),
};
