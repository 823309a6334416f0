import { forgetWorker } from "../commands/cluster.js";
import { FleetManagerError } from "../errors/base.js";
import { ClusterError } from "../errors/cluster.js";
import { workerNamed } from "../projections/cluster.js";
import { jobsOfWorker } from "../projections/running-jobs.js";
import type { FleetStore } from "../state/fleet-store.js";
import { livingSupervisor } from "../state/outline.js";

export interface WorkerInfo {
  name: string;
  /** Every worker is `unreachable` while the fleet is not running. */
  status: "online" | "draining" | "unreachable" | "stopped";
  labels: string[];
  slots: number;
  jobIds: string[];
  host: string;
  version: string;
  /** When it last joined or left. */
  since: string;
}

export function listWorkers(store: FleetStore): WorkerInfo[] {
  const state = store.ledger.read();
  const isHeard = livingSupervisor(store, state) !== undefined;
  const infos = (state.workers ?? []).map(({ profile, absence, since }): WorkerInfo => {
    const { worker: name, labels, slots, host, version, isDraining } = profile;
    const status = absence ?? (!isHeard ? "unreachable" : isDraining ? "draining" : "online");
    return {
      name,
      status,
      labels,
      slots,
      jobIds: jobsOfWorker(state, name).map(({ start }) => start.jobId),
      host,
      version,
      since,
    };
  });
  return infos.sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** For a worker that is gone for good. Gives the ids of the jobs that this ends. */
export async function removeWorker(store: FleetStore, name: string): Promise<string[]> {
  const commit = await store.ledger.commit((state, now) => {
    const known = workerNamed(state.workers, name);
    if (!known)
      throw new FleetManagerError(`There is no worker "${name}". \`herdbook workers\` lists them.`, {
        code: "NOT_FOUND",
      });
    if (!known.absence && livingSupervisor(store, state))
      throw new ClusterError(`The worker ${name} is online. Stop it first.`);
    return forgetWorker(state, name, now);
  });
  return (commit?.events ?? []).flatMap((event) => (event.type === "job.ended" ? event.jobId : []));
}
