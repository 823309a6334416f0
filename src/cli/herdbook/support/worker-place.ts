import { hostname } from "node:os";
import { join } from "node:path";
import { isName, NAME_EXPECTED } from "../../../config/values.js";
import { InvalidArgumentError } from "../../../errors/base.js";
import { FleetStore } from "../../../state/fleet-store.js";
import type { FleetOptions } from "./open.js";
import { findStore } from "./open.js";

export interface WorkerFlags extends FleetOptions {
  name?: string;
  labels?: string[];
  slots: number;
}

/** A worker's identity and state directory. Nothing is created. */
export async function workerPlace(options: WorkerFlags, command: string) {
  const {
    slots,
    name = hostname()
      .replace(/\..*/, "")
      .replace(/[^\w-]/g, "-"),
  } = options;
  const labels = [...new Set(options.labels?.flatMap((list) => list.split(/[,\s]+/)).filter(Boolean))].sort();
  for (const value of [name, ...labels]) {
    if (!isName(value))
      throw new InvalidArgumentError(
        `${value === name ? "--name" : "--labels"}: ${NAME_EXPECTED}, but found "${value}".`,
      );
  }
  // Each worker has its own folder, so that a coordinator and several workers can share a config and a `--state`.
  const parent = await findStore(options, command, true);
  const place = {
    stateDir: join(parent.stateDir, "workers", name),
    location: join(parent.location, "workers", name),
    fleetLocation: parent.location,
  };
  const store = new FleetStore(parent.host, place, `herdbook ${command}`);
  return { identity: { name, labels, slots }, parent, store };
}
