import { text } from "node:stream/consumers";
import { systemHost } from "../adapters/host.js";
import { Watcher } from "../fleet/jobs/watcher.js";
import { FleetStore } from "../fleet/store.js";

/** The detached watcher. It sees the jobs that were handed to it to their end, and exits. */
async function watch(stateDir: string): Promise<void> {
  await text(process.stdin);
  // It has nobody to tell of a fault. If it dies, its jobs are adopted like those of any dead watcher.
  new Watcher(new FleetStore(systemHost, stateDir, "herdbook watcher"), () => {}).watchAssigned();
}

void watch(process.argv[2] ?? ".");
