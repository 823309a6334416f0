import type { Blocker } from "../errors/occupancy.js";
import type { FleetEvent } from "../events/fleet.js";
import type { Fleet } from "../jobs/fleet.js";
import type { JobPlan } from "../jobs/plan.js";
import type { FleetState } from "../projections/fleet-state.js";
import type { QueuedRequest } from "../projections/queue.js";
/** What one kind of queued request adds to `admit`. */
export interface RequestSource<Request extends QueuedRequest> {
  /** Its job's plan, from the loaded config. Nothing while that lacks what the ledger still has, as during a reload. */
  plan(fleet: Fleet, request: Request): JobPlan | undefined;
  /** Why it can never start, if this error from planning or starting it means that. */
  reasonToDrop(error: unknown): string | undefined;
  drop(state: FleetState, request: Request, detail: string): FleetEvent[];
  /** Requests in the same lane start in the order that they came. */
  laneOf(request: Request): string;
  /** Records that it waits for a workspace. */
  onOccupied?(fleet: Fleet, plan: JobPlan, blocker: Blocker): Promise<void>;
}
