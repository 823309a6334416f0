import type { Blocker } from "../errors/occupancy.js";
import type { FleetEvent } from "../events/fleet.js";
import type { Fleet } from "../jobs/fleet.js";
import type { JobPlan } from "../jobs/plan.js";
import type { FleetState } from "../projections/fleet-state.js";
import type { QueuedRequest } from "../projections/queue.js";
/** The handling that is specific to one kind of queued start request, beyond `admit`. */
export interface RequestSource<Request extends QueuedRequest> {
  /** Plans the job from the loaded config. Undefined while that config and the ledger disagree, as during a reload. */
  plan(fleet: Fleet, request: Request): JobPlan | undefined;
  /** The reason to drop the request, if this error from planning or starting means that it can never start. */
  reasonToDrop(error: unknown): string | undefined;
  /** Whether the supervisor must neither start it nor drop it. */
  isForOthers?(fleet: Fleet, request: Request): boolean;
  drop(state: FleetState, request: Request, detail: string): FleetEvent[];
  /** Requests in the same lane start in the order that they came. */
  laneOf(request: Request): string;
  /** Records that the request waits for a workspace. */
  onOccupied?(fleet: Fleet, plan: JobPlan, blocker: Blocker): Promise<void>;
}
