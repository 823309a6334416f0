import { CAPABILITIES, DEFAULT_RUNTIME, RUNTIME_KEYS } from "../events/runtime.js";
import type { AgentSettings } from "./agent-schema.js";
import type { KeyPath } from "./data.js";
import { type Data, isData } from "./data.js";
import type { Reporter } from "./findings.js";
import type { FleetConfig } from "./fleet-schema.js";

// Keys that herdctl accepts. They load, and each one that is set is reported by name.
const UNUSED = {
  fleet: ["chat", "working_directory"],
  web: ["session_expiry_hours", "open_browser", "tool_results", "message_grouping"],
  agent: ["repo", "chat"],
  identity: ["role", "personality"],
  docker: ["max_containers"],
  workingDirectory: ["auto_clone", "clone_depth", "default_branch"],
  session: ["model"],
  schedule: ["outputToFile"],
};

const NOT_ACTED_ON = "is a herdctl key that herdbook does not act on";

export function warnOfUnusedFleetKeys(fleet: FleetConfig, report: Reporter): void {
  warnOf(fleet, [], UNUSED.fleet, NOT_ACTED_ON, report);
  warnOf(fleet.web, ["web"], UNUSED.web, NOT_ACTED_ON, report);
  if (fleet.docker) report.warn(["docker"], "is read as defaults.docker, although herdctl ignores it here");
}

/** `own` leaves out the defaults, which may well be meant for other kinds of agent. */
export function warnOfUnusedAgentKeys(agent: AgentSettings, own: Data, report: Reporter): void {
  const { runtime = DEFAULT_RUNTIME } = agent;
  const { hasModel, hasSessions, actsOn } = CAPABILITIES[runtime];
  const noEffect = `has no effect on a \`${runtime}\` agent`;
  warnOf(agent, [], UNUSED.agent, NOT_ACTED_ON, report);
  warnOf(agent.working_directory, ["working_directory"], UNUSED.workingDirectory, NOT_ACTED_ON, report);
  warnOf(agent.session, ["session"], UNUSED.session, NOT_ACTED_ON, report);
  warnOf(agent.identity, ["identity"], UNUSED.identity, NOT_ACTED_ON, report);
  warnOf(agent.docker, ["docker"], UNUSED.docker, NOT_ACTED_ON, report);
  if (agent.docker?.ephemeral === false)
    report.warn(["docker", "ephemeral"], "is not acted on: each job has a new container");
  const ignored = RUNTIME_KEYS.filter((key) => !actsOn.includes(key));
  warnOf(hasModel ? agent : own, [], ignored, noEffect, report);
  if (actsOn.includes("session") && ignored.includes("max_turns"))
    warnOf(agent.session, ["session"], ["max_turns"], noEffect, report);
  for (const [name, schedule] of Object.entries(agent.schedules ?? {})) {
    warnOf(schedule, ["schedules", name], UNUSED.schedule, NOT_ACTED_ON, report);
    if (!hasSessions) warnOf(schedule, ["schedules", name], ["resume_session"], noEffect, report);
    if (schedule.type === "chat") {
      report.warn(["schedules", name, "type"], "a chat schedule runs only when it is triggered by name");
    }
  }
}

function warnOf(data: unknown, at: KeyPath, keys: string[], message: string, report: Reporter): void {
  if (!isData(data)) return;
  for (const key of keys) {
    if (data[key] !== undefined) report.warn([...at, key], message);
  }
}
