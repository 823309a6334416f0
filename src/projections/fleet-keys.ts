import type { FleetEvent } from "../events/fleet.js";
import type { JobEnded } from "../events/job.js";
import { sessionIdOf } from "./session.js";

/** The keys under which past events are found. Raise the version when an event gains or loses one. */
export const FLEET_KEYS_VERSION = 2;

export const fleetKey = {
  agent: (agent?: string) => (agent === undefined ? "all" : `agent:${agent}`),
  job: (jobId: string) => `job:${jobId}`,
  ended: (status: JobEnded["status"], agent?: string) => `${status}:${agent ?? ""}`,
  reload: (reloadId: string) => `reload:${reloadId}`,
  /** With no id, the events of every session. */
  session: (sessionId = "") => `session:${sessionId}`,
  /** The starts of jobs that have a session. */
  sessions: (agent: string, schedule = "") => `sessions:${agent}/${schedule}`,
};

export function fleetKeysOf(event: FleetEvent): string[] {
  const keys = [fleetKey.agent()];
  if ("agent" in event) keys.push(fleetKey.agent(event.agent));
  if ("jobId" in event) keys.push(fleetKey.job(event.jobId));
  if (event.type === "job.ended") keys.push(fleetKey.ended(event.status), fleetKey.ended(event.status, event.agent));
  if (event.type === "job.started" && event.session) keys.push(fleetKey.sessions(event.agent, event.schedule));
  if ("reloadId" in event) keys.push(fleetKey.reload(event.reloadId));
  const sessionId = event.type !== "job.ended" && sessionIdOf(event);
  if (sessionId) keys.push(fleetKey.session(), fleetKey.session(sessionId));
  return keys;
}
