import { listSome } from "../../errors/list-some.js";
import type { ConfigChange, FleetEvent, FleetEventOf, SkipReason } from "../../events/fleet.js";
import type { JobEnded } from "../../events/job.js";
import type { LedgerRepaired } from "../../events/repair.js";

export type LogLevel = "debug" | "info" | "warn" | "error";

const SKIP_REASONS: Record<SkipReason, string> = {
  already_running: "its last job is still running",
  max_concurrent: "the agent is at max_concurrent",
  disabled: "it is disabled",
  workspace_occupied: "its workspace is claimed",
  retry_pending: "its last job is to be tried again",
  budget_reached: "a budget has been reached",
  work_source_empty: "its work source has nothing to do",
  work_source_failed: "its work source failed",
  disk_full: "a disk is nearly full",
};

const STOP_REASONS = {
  cancelled: "is being cancelled",
  timeout: "timed out, and is being stopped",
  max_output: "has reached its max_output, and is being stopped",
};

const HOOK_ENDS = {
  succeeded: ["info", "succeeded"],
  failed: ["error", "failed"],
  lost: ["error", "is lost, and is not run again"],
  cancelled: ["info", "was cancelled"],
  skipped: ["debug", "was skipped"],
  interrupted: ["info", "is put off"],
} as const;
export const ALL_BUSY = "all that can run it are busy";
const WORKER_ENDS = { stopped: "stopped", unreachable: "is unreachable", forgotten: "was forgotten" };
const SUPERVISOR_ENDS = { stopped: "stopped", died: "was found dead", forced: "was stopped by force" };

/** An event's log level and its one-line description, without the agent's name. */
export function describeEvent(event: FleetEvent): [LogLevel, string] {
  switch (event.type) {
    case "ledger.repaired":
      return ["warn", describeRepair(event)];
    case "fleet.configured":
      return ["debug", `Config read from ${event.configPath}`];
    case "fleet.moved":
      return ["info", `The fleet's state was moved here from ${event.from}`];
    case "fleet.copied":
      return ["warn", `The state was copied from ${event.from}, and is now a fleet of its own`];
    case "fleet.reload_requested":
      return ["debug", "A reload was asked for"];
    case "fleet.reloaded":
      return ["info", `Config reloaded: ${listSome(event.changes.map(describeChange))}`];
    case "fleet.reload_refused":
      return ["warn", `The config was not reloaded, for faults at ${listSome(event.places)}`];
    case "import.started":
      return ["info", `Taking in herdctl's state${placeOf(event.source)}`];
    case "import.completed":
      return ["info", `Took in herdctl's state${placeOf(event.source)}. Jobs: ${event.jobs}`];
    case "schedule.imported":
      return ["debug", `Schedule ${event.schedule} taken in from herdctl${event.disabled ? ", disabled" : ""}`];
    case "session.named":
      return ["info", `Session ${event.sessionId} ${event.name ? `named "${event.name}"` : "lost its name"}`];
    case "session.deleted":
      return ["info", `Session ${event.sessionId} deleted`];
    case "session.opened":
      return ["debug", `Session ${event.sessionId} opened by pid ${event.process.pid}`];
    case "session.closed":
      return ["debug", `Session ${event.sessionId} closed`];
    case "agent.configured": {
      const schedules = event.outline.schedules.map(({ name }) => name).join(", ");
      return ["debug", `Configured on the ${event.outline.runtime} runtime, with schedules: ${schedules || "none"}`];
    }
    case "agent.removed":
      return ["info", "Removed from the fleet"];
    case "supervisor.started":
      return ["info", `Supervisor started, pid ${event.process.pid}`];
    case "supervisor.stop_requested":
      return ["info", `Supervisor ${event.process.pid} is stopping`];
    case "supervisor.stopped":
      return [
        event.reason === "stopped" ? "info" : "warn",
        `Supervisor ${event.process.pid} ${SUPERVISOR_ENDS[event.reason]}`,
      ];
    case "schedule.enabled":
      return ["info", `Schedule ${event.schedule} enabled`];
    case "schedule.disabled":
      return ["info", `Schedule ${event.schedule} disabled`];
    case "schedule.armed":
      return event.reason === "new"
        ? ["debug", `Schedule ${event.schedule} waits for its first slot`]
        : ["warn", `The clock stepped back, so schedule ${event.schedule} now counts from ${event.from}`];
    case "schedule.fired":
      return event.missed > 0
        ? ["info", `Schedule ${event.schedule} came due, and this run stands for ${event.missed} more that it missed`]
        : ["debug", `Schedule ${event.schedule} came due`];
    case "schedule.skipped":
      return describeSkip(event);
    case "schedule.backed_off":
      return [
        "warn",
        `Schedule ${event.schedule} backs off until ${event.until}, after ${event.failures} failures in a row`,
      ];
    case "trigger.refused":
      return [event.reason === "work_source_empty" ? "info" : "warn", `No job was started: ${event.detail}`];
    case "webhooks.opened":
      return ["info", `Webhooks are received at ${event.url}/AGENT/SCHEDULE`];
    case "webhooks.closed":
      return event.fault ? ["error", event.fault] : ["info", "Webhooks are no longer received"];
    case "webhook.received":
      return [
        "info",
        `Schedule ${event.schedule} received the delivery ${event.deliveryId}${event.event ? ` (${event.event})` : ""}`,
      ];
    case "webhook.dropped":
      return ["warn", `Schedule ${event.schedule} dropped the delivery ${event.deliveryId}: ${event.detail}`];
    case "output.pruned":
      return ["info", `Removed ${event.bytes} bytes of output, of ${listSome(event.jobIds)}`];
    case "hook.started":
      return ["debug", `${event.jobId}: the hook ${event.title} started`];
    case "hook.ended":
      return [
        HOOK_ENDS[event.status][0],
        `${event.jobId}: the hook ${event.title} ${HOOK_ENDS[event.status][1]}${event.detail ? `: ${event.detail}` : ""}`,
      ];
    case "item.claimed":
      return ["info", `${event.jobId} claimed the work item ${event.itemId}`];
    case "item.released":
      return [
        "info",
        `The work item ${event.itemId} is free again${event.reason === "never_started" ? `, as ${event.jobId} never ran` : ""}`,
      ];
    case "item.closed":
      return ["info", `The work item ${event.itemId} was closed`];
    case "retry.planned":
      return ["info", `${event.jobId} is to be tried again at ${event.dueAt} (attempt ${event.attempt})`];
    case "retry.started":
      return ["debug", `${event.jobId} is being tried again, as ${event.nextJobId}`];
    case "retry.dropped":
      return ["info", `${event.jobId} is not tried again: ${event.detail}`];
    case "schedule.dropped":
      return [
        "warn",
        `Schedule ${event.schedule} dropped the runs that it missed (${event.missed}), as catch_up is skip`,
      ];
    case "job.started":
      return [
        "info",
        `${event.jobId} started (${[event.trigger, (event.forkedFrom ?? event.retryOf) ? `of ${event.forkedFrom ?? event.retryOf}` : event.schedule].filter(Boolean).join(" ")})`,
      ];
    case "cluster.link_changed":
      return event.fault
        ? ["warn", `No worker can be reached. ${event.fault}`]
        : ["info", "Workers can be reached again"];
    case "worker.joined":
      return [
        "info",
        `Worker ${event.worker} ${event.isDraining ? "is draining" : `joined from ${event.host}. Slots: ${event.slots}. Labels: ${event.labels.join(", ") || "none"}`}`,
      ];
    case "worker.left":
      return [event.reason === "unreachable" ? "warn" : "info", `Worker ${event.worker} ${WORKER_ENDS[event.reason]}`];
    case "job.waiting":
      return [event.detail ? "warn" : "info", `${event.jobId} waits for a worker: ${event.detail ?? ALL_BUSY}`];
    case "job.assigned":
      return ["info", `${event.jobId} runs on ${event.worker}`];
    case "job.returned":
      return ["info", `${event.jobId} was given back unstarted by ${event.worker}`];
    case "job.reported":
      return ["warn", `After it was declared lost, ${event.worker} reported that ${describeEnd(event)}`];
    case "job.adopted":
      return ["info", `${event.jobId} is now watched by pid ${event.watcher.pid}`];
    case "job.stop_requested":
      return ["info", `${event.jobId} ${STOP_REASONS[event.reason]}`];
    case "job.ended":
      return [event.status === "failed" ? "error" : event.deniedTools ? "warn" : "info", describeEnd(event)];
  }
}

export function describeRepair({ original, damagedLines, missingCommits }: LedgerRepaired): string {
  return `The ledger was repaired, and the original kept as ${original}. Damaged lines: ${damagedLines}. Missing commits: ${missingCommits}`;
}

export function describeChange({ type, category, name, details }: ConfigChange): string {
  return `${type} ${category === "defaults" ? name : `${category} ${name}`}${details ? ` (${details})` : ""}`;
}

function describeSkip({ schedule, reason, blocker, detail }: FleetEventOf<"schedule.skipped">): [LogLevel, string] {
  const holder = blocker ? ` by "${blocker.owner}" (${blocker.leaseId})` : "";
  const isDetailEnough = reason === "budget_reached" || reason === "disk_full";
  const why = isDetailEnough && detail ? detail : SKIP_REASONS[reason] + (detail ? `: ${detail}` : holder);
  return [detail ? "warn" : "info", `Schedule ${schedule} is due but skipped: ${why}`];
}

function placeOf(source: string): string {
  return source === "." ? "" : ` from ${source}`;
}

function describeEnd({ jobId, status, error, usage, deniedTools }: Omit<JobEnded, "type">): string {
  const cost = usage?.costUsd ? ` for $${usage.costUsd.toFixed(4)}` : "";
  const denied = deniedTools ? ` (it was denied ${deniedTools.join(", ")})` : "";
  return `${jobId} ${status}${cost}${denied}${error ? `: ${error}` : ""}`;
}
