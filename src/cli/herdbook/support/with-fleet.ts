import type { Fleet } from "../../../jobs/fleet.js";
import type { FleetOptions } from "./open.js";
import { withWriteContext } from "./write-context.js";

/** Runs a command that needs the agents' full settings. */
export function withFleet<Result>(
  options: FleetOptions,
  command: string,
  work: (fleet: Fleet) => Promise<Result>,
): Promise<Result> {
  return withWriteContext(options, command, async ({ loadFleet }) => work(await loadFleet()), { creates: true });
}
