import { isoTime } from "../events/commit.js";
import type { FleetEvent, FleetEventOf } from "../events/fleet.js";
import type { FleetState } from "../projections/fleet-state.js";
import { ended } from "./endings.js";

/** The jobs that were running when the copy was made go on in the original, and the copy never learns how they end. */
export function recordCopy(
  state: FleetState,
  copy: Omit<FleetEventOf<"fleet.copied">, "type">,
  now: number,
): FleetEvent[] {
  const error = `It is a job of the fleet at ${copy.from}, which this one was copied from`;
  const ends = Array.from(state.jobs.values(), ({ start }) =>
    ended(start, { reason: "lost", endedAt: isoTime(now), error }),
  );
  return [...ends, { type: "fleet.copied", ...copy }];
}
