import { workerNamed } from "../projections/cluster.js";
import { isSettled, isUnassigned, type Job } from "../projections/job.js";
import type { FleetStore } from "../state/fleet-store.js";
import { livingSupervisor } from "../state/outline.js";

/**
 * - `queued`: it waits for a worker.
 * - `running`: its program is running, here or on a worker.
 * - `unreachable`: it is assigned to a worker that is out of contact.
 * - `hooks`: its program has ended, and its hooks have not.
 * - `ended`: nothing is left to do for it.
 */
export type JobPhase = RemoteState | "hooks" | "ended";
export type RemoteState = "queued" | "running" | "unreachable";

/** The phase of a local or remote job. */
export function phaseOf(store: FleetStore, job: Job): JobPhase {
  if (job.end) return isSettled(job) ? "ended" : "hooks";
  return remoteStateOf(store, job) ?? "running";
}

/** The phase of a remote job. Undefined if the job is local, or has ended. */
export function remoteStateOf(store: FleetStore, job: Job): RemoteState | undefined {
  if (job.end) return undefined;
  if (!job.assignment) return isUnassigned(job) ? "queued" : undefined;
  const state = store.ledger.read();
  const isReachable = !workerNamed(state.workers, job.assignment.worker)?.absence && livingSupervisor(store, state);
  return isReachable ? "running" : "unreachable";
}
