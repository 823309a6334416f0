import { LedgerError } from "../../errors/ledger.js";
import type { FleetState } from "../../projections/fleet-state.js";
import { watchedJobs } from "../../projections/running-jobs.js";
import type { FleetStore } from "../store.js";

/** Nothing if the ledger is damaged or cut short, which the command that reads it next will say. */
export function stateIfReadable({ ledger }: FleetStore): FleetState | undefined {
  try {
    return ledger.read();
  } catch (error) {
    if (error instanceof LedgerError) return undefined;
    throw error;
  }
}

/** Names a process that the ledger says is at work for the fleet, and that is alive. */
export function livingProcessOf(store: FleetStore): string | undefined {
  const state = stateIfReadable(store);
  if (!state) return undefined;
  const named = [
    { label: "its supervisor", process: state.supervisor?.process },
    ...watchedJobs(state).flatMap(({ start, watcher }) => [
      { label: start.jobId, process: start.process },
      { label: `the watcher of ${start.jobId}`, process: watcher },
    ]),
    ...(state.chats ?? []).map(({ sessionId, process }) => ({ label: `the chat ${sessionId}`, process })),
  ];
  const living = named.find(({ process }) => process && store.host.processes.liveness(process) === "alive");
  return living && `${living.label} (pid ${living.process?.pid})`;
}
