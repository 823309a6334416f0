import type { ClaimsEvent } from "../events/claims.js";
import type { DispatchEvent } from "../events/dispatch.js";
import type { FleetEvent } from "../events/fleet.js";
import type { JobEnded } from "../events/job.js";
import { CAPABILITIES } from "../events/runtime.js";
import { isScheduleEvent } from "./schedule.js";
import { sessionIdOf } from "./session.js";
import { ancestorsOf } from "./workspace.js";

// The index keys for finding past events. Raise a ledger's version when one of its events gains or loses a key.
export const FLEET_KEYS_VERSION = 7;
export const CLAIMS_KEYS_VERSION = 2;
export const DISPATCH_KEYS_VERSION = 3;

/** These mean the same in every ledger. */
export const commonKey = {
  all: "all",
  type: (type: string) => `type:${type}`,
  agent: (agent?: string) => (agent === undefined ? "all" : `agent:${agent}`),
  job: (jobId: string) => `job:${jobId}`,
  submission: (eventId: string) => `event:${eventId}`,
  /** A lease's own events, and the waits for it. */
  lease: (leaseId: string) => `lease:${leaseId}`,
  owner: (owner: string) => `owner:${owner}`,
  /** What happened in this folder or under it. */
  place: (path: string) => (path === "/" ? "all" : path),
};

export const fleetKey = {
  ...commonKey,
  ended: (status: JobEnded["status"], agent?: string) => `${status}:${agent ?? ""}`,
  /** Faults other than failed jobs. */
  fault: (agent?: string) => `fault:${agent ?? ""}`,
  schedule: (agent: string, schedule: string) => `schedule:${agent}/${schedule}`,
  item: (itemId: string) => `item:${itemId}`,
  webhook: (deliveryId: string) => `webhook:${deliveryId}`,
  reload: (reloadId: string) => `reload:${reloadId}`,
  /** The ends of the jobs that workers ran in this session. */
  remoteSession: (sessionId: string) => `remote-session:${sessionId}`,
  /** With no id, the events of every session. */
  session: (sessionId = "") => `session:${sessionId}`,
  /** The starts of jobs that have a session. */
  sessions: (agent: string, schedule = "") => `sessions:${agent}/${schedule}`,
};

export const dispatchKey = {
  ...commonKey,
  submissions: "submissions",
  nonce: (nonceHash: string) => `nonce:${nonceHash}`,
  /** With no id, the events of every broker task. */
  brokerTask: (taskId = "") => `worker:${taskId}`,
};

export function fleetKeysOf(event: FleetEvent): string[] {
  const keys = keysOfAny(event, "cwd" in event ? event.cwd : "blocker" in event ? event.blocker?.path : undefined);
  if ("agent" in event) keys.push(fleetKey.agent(event.agent));
  if ("jobId" in event) keys.push(fleetKey.job(event.jobId));
  if (event.type === "job.ended") keys.push(fleetKey.ended(event.status), fleetKey.ended(event.status, event.agent));
  if (event.type === "job.started" && (event.session || (event.remote && CAPABILITIES[event.runtime].hasSessions)))
    keys.push(fleetKey.sessions(event.agent, event.schedule));
  if (event.type === "job.ended" && event.worker && event.sessionId) keys.push(fleetKey.remoteSession(event.sessionId));
  if (event.type === "hook.ended" && (event.status === "failed" || event.status === "lost"))
    keys.push(fleetKey.fault(), fleetKey.fault(event.agent));
  if (event.type === "webhooks.closed" && event.fault) keys.push(fleetKey.fault());
  if (isScheduleEvent(event)) keys.push(fleetKey.schedule(event.agent, event.schedule));
  if ("blocker" in event && event.blocker) {
    keys.push(fleetKey.lease(event.blocker.leaseId), fleetKey.owner(event.blocker.owner));
  }
  if (event.type === "webhook.received" || event.type === "webhook.dropped")
    keys.push(fleetKey.webhook(event.deliveryId), fleetKey.schedule(event.agent, event.schedule));
  if ("itemId" in event) keys.push(fleetKey.item(event.itemId));
  if ("jobIds" in event) keys.push(...event.jobIds.map(fleetKey.job));
  if ("reloadId" in event) keys.push(fleetKey.reload(event.reloadId));
  const sessionId = event.type !== "job.ended" && event.type !== "job.reported" && sessionIdOf(event);
  if (sessionId) keys.push(fleetKey.session(), fleetKey.session(sessionId));
  return keys;
}

export function claimsKeysOf(event: ClaimsEvent): string[] {
  if (event.type === "ledger.repaired") return keysOfAny(event);
  const keys = keysOfAny(event, "path" in event ? event.path : event.workspace.path);
  keys.push(commonKey.lease(event.leaseId), commonKey.owner(event.owner));
  if (event.jobId) keys.push(commonKey.job(event.jobId), commonKey.agent(event.agentName));
  if (event.eventId) keys.push(commonKey.submission(event.eventId));
  return keys;
}

export function dispatchKeysOf(event: DispatchEvent): string[] {
  const keys = keysOfAny(event, "payload" in event ? event.payload.project_cwd : undefined);
  if ("taskId" in event) keys.push(dispatchKey.brokerTask(), dispatchKey.brokerTask(event.taskId));
  if ("eventId" in event && event.eventId !== undefined) keys.push(dispatchKey.submission(event.eventId));
  if ("payload" in event) keys.push(dispatchKey.submissions);
  if (event.type === "hop.sent") keys.push(dispatchKey.nonce(event.nonceHash));
  if (event.type === "task.held" && event.leaseId) keys.push(dispatchKey.lease(event.leaseId));
  if (event.type === "task.held" && event.owner) keys.push(dispatchKey.owner(event.owner));
  return keys;
}

function keysOfAny({ type }: { type: string }, path?: string): string[] {
  const keys = [commonKey.all, commonKey.type(type)];
  return path?.startsWith("/") ? keys.concat(ancestorsOf(path).map(commonKey.place)) : keys;
}
