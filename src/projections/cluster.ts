import type { WorkerProfile } from "../events/cluster.js";
import type { FleetEventOf } from "../events/fleet.js";
export interface ClusterWorker {
  profile: WorkerProfile;
  absence?: "stopped" | "unreachable";
  /** When it last joined or left. */
  since: string;
  /** Its jobs that were declared lost, and whose real ends it has yet to report. */
  owed: string[];
}

/** Returns the updated list, and never changes the given one. */
export function evolveWorkers(
  workers: ClusterWorker[] = [],
  event: FleetEventOf<"worker.joined" | "worker.left" | "job.reported">,
  since: string,
): ClusterWorker[] {
  const known = workerNamed(workers, event.worker);
  const others = workers.filter((worker) => worker !== known);
  if (event.type === "worker.joined") {
    const { type: _type, ...profile } = event;
    return [...others, { profile, since, owed: known?.profile.home === profile.home ? known.owed : [] }];
  }
  if (!known) return workers;
  if (event.type === "job.reported")
    return [...others, { ...known, owed: known.owed.filter((id) => id !== event.jobId) }];
  return event.reason === "forgotten" ? others : [...others, { ...known, absence: event.reason, since }];
}

export function withOwed(
  workers: ClusterWorker[] | undefined,
  name: string,
  jobId: string,
): ClusterWorker[] | undefined {
  return workers?.map((worker) =>
    worker.profile.worker === name ? { ...worker, owed: [...worker.owed, jobId] } : worker,
  );
}

export function workerNamed(workers: ClusterWorker[] | undefined, name: string): ClusterWorker | undefined {
  return workers?.find(({ profile }) => profile.worker === name);
}
