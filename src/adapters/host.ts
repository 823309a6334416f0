import { type Clock, systemClock } from "../common/clock.js";
import type { JobOutcome } from "../events/job.js";
import type { Disk } from "../store/disk.js";
import { systemDisk } from "../store/system-disk.js";
import type { SpawnWatcher } from "./processes/detached-watcher.js";
import type { SpawnGated } from "./processes/gate.js";
import { linuxProcesses } from "./processes/linux.js";
import { macosProcesses } from "./processes/macos.js";
import { ProcessTable } from "./processes/process-table.js";

/** The machine, as services see it. They are handed it, so that a test can run them on another. */
export interface Host {
  clock: Clock;
  disk: Disk;
  processes: ProcessTable;
  spawnGated: SpawnGated;
  spawnWatcher: SpawnWatcher;
  /** In a fixture: the outcomes of jobs that ended unwatched, by id. The output that shows them may have been left out. */
  recordedOutcomes?: Record<string, JobOutcome>;
}

export const systemHost: Host = {
  clock: systemClock,
  disk: systemDisk,
  processes: new ProcessTable(process.platform === "darwin" ? macosProcesses() : linuxProcesses, process.pid),
  spawnGated: async (request) => (await import("./processes/gate.js")).spawnGated(request),
  spawnWatcher: async (...parameters) => (await import("./processes/detached-watcher.js")).spawnWatcher(...parameters),
};
