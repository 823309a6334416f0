import { Watcher } from "../../../jobs/watcher.js";
import type { FleetStore } from "../../../state/fleet-store.js";
import { warn } from "./open.js";

/** Runs a command that may start watching jobs, and hands them to a detached watcher when it finishes. */
export async function whileWatching<Result>(
  store: FleetStore,
  work: (watcher: Watcher) => Promise<Result>,
): Promise<Result> {
  const watcher = new Watcher(store, (error) => warn(error.message));
  try {
    return await work(watcher);
  } finally {
    await watcher.handOver();
  }
}
