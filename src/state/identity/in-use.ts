import { join } from "node:path";
import { watchedJobs } from "../../projections/running-jobs.js";
import { bestEffort } from "../../store/cache-file.js";
import { FleetStore } from "../fleet-store.js";

/** Describes a live process that uses this state directory, for the fleet or for a worker whose state is in it. */
export function livingProcessOf(store: FleetStore): string | undefined {
  const { host, stateDir } = store;
  const workers = join(stateDir, "workers");
  const ofWorker = (name: string) =>
    livingProcessIn(new FleetStore(host, join(workers, name), ""), `the worker ${name}`);
  return (
    livingProcessIn(store, "its supervisor") ??
    bestEffort(() => host.disk.list(workers))
      ?.map(ofWorker)
      .find(Boolean)
  );
}

function livingProcessIn(store: FleetStore, supervisorLabel: string): string | undefined {
  const state = store.stateIfReadable();
  if (!state) return undefined;
  const named = [
    { label: supervisorLabel, process: state.supervisor?.process },
    ...watchedJobs(state).flatMap(({ start, watcher }) => [
      { label: start.jobId, process: start.process },
      { label: `the watcher of ${start.jobId}`, process: watcher },
    ]),
    ...(state.chats ?? []).map(({ sessionId, process }) => ({ label: `the chat ${sessionId}`, process })),
  ];
  const living = named.find(({ process }) => process && store.host.processes.liveness(process) === "alive");
  return living && `${living.label} (pid ${living.process?.pid})`;
}
