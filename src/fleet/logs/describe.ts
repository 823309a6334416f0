import type { FleetEvent, SkipReason } from "../../events/fleet.js";
import type { JobEnded } from "../../events/job.js";

export type LogLevel = "debug" | "info" | "warn" | "error";

const SKIP_REASONS: Record<SkipReason, string> = {
  already_running: "its last job is still running",
  max_concurrent: "the agent is at max_concurrent",
  disabled: "it is disabled",
};

const SUPERVISOR_ENDS = { stopped: "stopped", died: "was found dead", forced: "was stopped by force" };

/** An event in one line, leaving out the agent, and how much it matters. */
export function describeEvent(event: FleetEvent): [LogLevel, string] {
  switch (event.type) {
    case "fleet.configured":
      return ["debug", `Config read from ${event.configPath}`];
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
      return ["info", `Schedule ${event.schedule} is due but skipped: ${SKIP_REASONS[event.reason]}`];
    case "schedule.dropped":
      return [
        "warn",
        `Schedule ${event.schedule} dropped the runs that it missed (${event.missed}), as catch_up is skip`,
      ];
    case "job.started":
      return ["info", `${event.jobId} started (${[event.trigger, event.schedule].filter(Boolean).join(" ")})`];
    case "job.adopted":
      return ["info", `${event.jobId} is now watched by pid ${event.watcher.pid}`];
    case "job.stop_requested":
      return [
        "info",
        `${event.jobId} ${event.reason === "timeout" ? "timed out, and is being stopped" : "is being cancelled"}`,
      ];
    case "job.ended":
      return [event.status === "failed" ? "error" : event.deniedTools ? "warn" : "info", describeEnd(event)];
  }
}

function describeEnd({ jobId, status, error, usage, deniedTools }: JobEnded): string {
  const cost = usage?.costUsd ? ` for $${usage.costUsd.toFixed(4)}` : "";
  const denied = deniedTools ? ` (it was denied ${deniedTools.join(", ")})` : "";
  return `${jobId} ${status}${cost}${denied}${error ? `: ${error}` : ""}`;
}
