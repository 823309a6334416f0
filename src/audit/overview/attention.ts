import { listSome } from "../../errors/list-some.js";
import type { FleetState } from "../../projections/fleet-state.js";
import { occupanciesOf } from "../../projections/occupancy.js";
import { collisionViews } from "../../workspaces/views.js";
import type { Finding } from "../checks/check.js";
import { dispatchFindings } from "../checks/dispatch.js";
import { fleetFindings } from "../checks/fleet.js";
import { stalledWorkflows } from "../checks/occupancy.js";
import type { AgentInfo } from "../status/status.js";
import type { fleetFrom, surveyFrom, Vantage } from "./vantage.js";

/** `kind` is the name of `doctor`'s check, where it has one. */
export type Attention = Finding & { kind: string; workspace?: string };

/** The agent's last job to end, if that failed. Starting another does not clear it. */
export function lastFailureOf(state: FleetState, agent: string) {
  const end = state.agents.get(agent)?.lastEnd;
  return end?.status === "failed" ? end : undefined;
}

/** What needs a person, failures before warnings. */
export function attentionOf(
  vantage: Vantage,
  { observation, status }: Awaited<ReturnType<typeof fleetFrom>>,
  agents: AgentInfo[],
  seen: ReturnType<typeof surveyFrom>,
): Attention[] {
  const { fleet, dispatch } = vantage;
  const { state } = observation;
  const isIdle =
    status.scheduler.status === "stopped" &&
    !state.supervisor &&
    agents.some(({ schedules }) => schedules.some(({ nextRunAt }) => nextRunAt));
  const findings: Record<string, Omit<Attention, "kind">[]> = {
    collisions: collisionViews(occupanciesOf(seen.live, seen.actors)).map(({ workspace, parties, proven }) => ({
      workspace,
      detail: `${listSome(parties.map(({ name }) => name))} ${proven ? "are" : "may be"} at work in ${workspace} at once`,
      fix: "fleet collisions",
      isWarning: !proven,
    })),
    ...(dispatch.ledger.read().active && dispatchFindings(dispatch)),
    ...(fleet && fleetFindings(vantage, fleet, observation)),
    failed_jobs: agents.flatMap(({ qualifiedName: name }) => {
      const { jobId, error = "its last job failed" } = lastFailureOf(state, name) ?? {};
      return jobId ? { jobId, detail: `${name}: ${error}`, fix: `herdbook why ${jobId}` } : [];
    }),
    stopped: isIdle
      ? [{ detail: "The fleet is stopped, so no schedule fires", fix: "herdbook start", isWarning: true }]
      : [],
    stalled_workflows: stalledWorkflows(seen.workflows()),
    sources: seen.faults.map((detail) => ({ detail, fix: "fleet doctor", isWarning: true })),
  };
  const all = Object.entries(findings).flatMap(([kind, found]) => found.map((finding) => ({ ...finding, kind })));
  return all.sort((a, b) => Number(a.isWarning ?? false) - Number(b.isWarning ?? false));
}
