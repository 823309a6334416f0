import type { FleetEvent, FleetEventOf } from "../events/fleet.js";
import type { JobStopRequested } from "../events/job.js";
import type { ProcessIdentity } from "../events/process-identity.js";
import type { FleetState } from "../projections/fleet-state.js";
import { dropRetry } from "./endings.js";
import { requestHookStop, requestStop } from "./jobs.js";
import { requestSupervisorStop, stopSupervisor } from "./supervisor.js";

type StopJob = Pick<JobStopRequested, "jobId" | "reason" | "graceMs">;

/** The commands that must take effect even while the disk is too full to record them. */
export type Deferrable =
  | ({ kind: "stop_job" } & StopJob)
  | { kind: "stop_hooks"; jobId: string; graceMs: number }
  | { kind: "stop_supervisor"; process: ProcessIdentity; timeoutMs: number }
  | { kind: "supervisor_stopped"; process: ProcessIdentity; reason: FleetEventOf<"supervisor.stopped">["reason"] }
  | { kind: "pruned"; jobId: string; bytes: number };

export function decideDeferrable(state: FleetState, command: Deferrable): FleetEvent[] {
  switch (command.kind) {
    case "stop_job": {
      const dropped = command.reason === "cancelled" ? dropRetry(state, command.jobId, "it was cancelled") : [];
      return [...requestStop(state, command), ...dropped];
    }
    case "stop_hooks":
      return requestHookStop(state, command);
    case "stop_supervisor":
      return requestSupervisorStop(state, command.process, command.timeoutMs);
    case "supervisor_stopped":
      return stopSupervisor(state, command.process, command.reason);
    case "pruned":
      return [{ type: "output.pruned", jobIds: [command.jobId], bytes: command.bytes }];
  }
}
