import { join } from "node:path";
import { RunFolder } from "../adapters/processes/run-folder.js";
import { Container } from "../runtimes/containers/engine.js";
import type { FleetStore } from "../state/fleet-store.js";
import { recordedJob } from "../state/job-history.js";

/** Keeps the engine settings for a container that could not be removed, and that may still be running. */
export function keepLeftover(store: FleetStore, jobId: string): void {
  const { disk } = store.host;
  const [from, to] = [store.folderOf(jobId).input("engine"), folderOf(store, jobId)];
  if (!disk.stat(from)) return;
  disk.makeDirectory(to.path);
  disk.rename(from, to.input("engine"));
}

/** The ids of the jobs that have ended and whose containers remain. */
export function leftoversOf({ host, stateDir }: FleetStore): string[] {
  return host.disk.list(join(stateDir, "leftovers"));
}

export async function removeLeftovers(store: FleetStore): Promise<void> {
  const { disk } = store.host;
  for (const jobId of leftoversOf(store)) {
    const [folder, container] = [folderOf(store, jobId), recordedJob(store, jobId)?.start.container];
    if (!container || (await new Container(disk, folder, container).remove())) disk.remove(folder.path);
  }
}

function folderOf({ host, stateDir }: FleetStore, jobId: string): RunFolder {
  return new RunFolder(host.disk, join(stateDir, "leftovers", jobId));
}
