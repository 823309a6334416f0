import { SupervisorRunningError } from "../errors/fleet.js";
import type { FleetEvent, FleetEventOf } from "../events/fleet.js";
import { isSameProcess, type Liveness, type ProcessIdentity } from "../events/process-identity.js";
import type { FleetState } from "../projections/fleet-state.js";

export interface StartSupervisor {
  process: ProcessIdentity;
  checkIntervalMs: number;
  /** What the process table says of the recorded supervisor, if there is one. */
  incumbent: Liveness;
}

export function startSupervisor(state: FleetState, command: StartSupervisor): FleetEvent[] {
  const { process, checkIntervalMs, incumbent } = command;
  const started: FleetEvent = { type: "supervisor.started", process, checkIntervalMs };
  if (!state.supervisor) return [started];
  if (incumbent === "dead") return [...stopSupervisor(state, state.supervisor.process, "died"), started];
  throw new SupervisorRunningError(state.supervisor.process.pid, state.supervisor.since, incumbent === "alive");
}

/** A later request can only shorten the wait for jobs. */
export function requestSupervisorStop(
  { supervisor }: FleetState,
  process: ProcessIdentity,
  timeoutMs: number,
): FleetEvent[] {
  const isSooner = timeoutMs < (supervisor?.stopTimeoutMs ?? Number.POSITIVE_INFINITY);
  return isSameProcess(supervisor?.process, process) && isSooner
    ? [{ type: "supervisor.stop_requested", process, timeoutMs }]
    : [];
}

export function stopSupervisor(
  state: FleetState,
  process: ProcessIdentity,
  reason: FleetEventOf<"supervisor.stopped">["reason"],
): FleetEvent[] {
  return isSameProcess(state.supervisor?.process, process) ? [{ type: "supervisor.stopped", process, reason }] : [];
}

/** Whether this process may fire schedules: it is the supervisor, and has not been asked to stop. */
export function isSupervising({ supervisor }: FleetState, process: ProcessIdentity): boolean {
  return isSameProcess(supervisor?.process, process) && supervisor?.stopTimeoutMs === undefined;
}
