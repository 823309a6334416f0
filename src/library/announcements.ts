import type { Activity } from "../audit/logs/activity.js";
import type { FleetOutline } from "../commands/configure.js";
import type { Schedule } from "../config/types.js";
import { FleetManagerError } from "../errors/base.js";
import { DiskFullError } from "../errors/disk.js";
import type { ConfigChange } from "../events/fleet.js";
import type { JobEnded } from "../events/job.js";
import type { Fleet } from "../jobs/fleet.js";
import { explainFailure, metadataOf } from "../jobs/metadata.js";
import type { Job } from "../projections/job.js";
import { recordedJob } from "../state/job-history.js";
import { recordedOutline } from "../state/outline.js";
import type { ConfigReloadedPayload, FleetManagerEventMap, FleetManagerEventName } from "./types.js";

export interface Emitter {
  emit<Name extends FleetManagerEventName>(name: Name, ...payload: FleetManagerEventMap[Name]): void;
  /** The ids of the reloads that this emitter has already announced. */
  readonly ownReloadIds: Set<string>;
}

/** Emits the manager events that correspond to a ledger event or to job output. */
export function announce(emitter: Emitter, fleet: Fleet, activity: Exclude<Activity, { kind: "commit" }>): void {
  if (activity.kind === "output") {
    const { jobId, agent: agentName } = activity.job.start;
    for (const { text, type, at } of activity.outputs) {
      emitter.emit("job:output", { jobId, agentName, output: text, outputType: type, timestamp: at });
    }
    return;
  }
  const { event, job, at: timestamp } = activity;
  if (event.type === "schedule.fired") {
    const { agent: agentName, schedule: scheduleName } = event;
    emitter.emit("schedule:triggered", {
      agentName,
      scheduleName,
      schedule: scheduleOf(fleet, agentName, scheduleName),
      timestamp,
    });
  } else if (event.type === "schedule.skipped") {
    const { agent: agentName, schedule: scheduleName, reason, detail = "" } = event;
    if (reason === "disk_full") emitter.emit("error", new DiskFullError(detail));
    else emitter.emit("schedule:skipped", { agentName, scheduleName, reason, timestamp });
  } else if (event.type === "job.started" && job) {
    const metadata = metadataOf(fleet.store, job);
    emitter.emit("job:created", { job: metadata, agentName: event.agent, scheduleName: event.schedule, timestamp });
    const original = event.forkedFrom && recordedJob(fleet.store, event.forkedFrom);
    if (original)
      emitter.emit("job:forked", {
        job: metadata,
        originalJob: metadataOf(fleet.store, original),
        agentName: event.agent,
        timestamp,
      });
  } else if (event.type === "fleet.reloaded" && !emitter.ownReloadIds.delete(event.reloadId) && event.bySupervisor) {
    const outline = recordedOutline(fleet.store.ledger.read()) ?? fleet.outline;
    emitter.emit("config:reloaded", reloadedPayload(outline, event.changes, timestamp));
  } else if (event.type === "job.ended" && job) {
    announceEnd(emitter, fleet, job, event, timestamp);
  }
}

function announceEnd(emitter: Emitter, { store }: Fleet, job: Job, end: JobEnded, timestamp: string): void {
  const metadata = metadataOf(store, job);
  const common = { job: metadata, agentName: end.agent, durationSeconds: metadata.duration_seconds ?? 0, timestamp };
  if (end.status === "completed") {
    emitter.emit("job:completed", { ...common, exitReason: end.reason });
  } else if (end.status === "cancelled") {
    emitter.emit("job:cancelled", { ...common, terminationType: end.termination ?? "graceful" });
  } else {
    emitter.emit("job:failed", {
      ...common,
      exitReason: end.reason,
      error: new FleetManagerError(explainFailure(store, job)),
    });
  }
}

export function reloadedPayload(
  { agents, configPath }: FleetOutline,
  changes: ConfigChange[],
  timestamp: string,
): ConfigReloadedPayload {
  return { agentCount: agents.size, agentNames: [...agents.keys()], configPath, changes, timestamp };
}

/** Falls back to the recorded outline, since another process may have fired a schedule that this config lacks. */
function scheduleOf({ loaded, store }: Fleet, agent: string, name: string): Schedule {
  const configured = loaded.agents.get(agent)?.config.schedules[name];
  if (configured) return configured;
  const outline = store.ledger.read().agents.get(agent)?.schedules.get(name)?.outline;
  if (outline?.type === "cron") return { type: outline.type, enabled: true, cron: outline.cron };
  if (outline?.type === "interval") return { type: outline.type, enabled: true, interval: outline.interval };
  return { type: outline?.type ?? "interval", enabled: true };
}
