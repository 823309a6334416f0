import { listSome } from "../../errors/list-some.js";
import { occupanciesOf } from "../../projections/occupancy.js";
import { collisionViews } from "../../workspaces/views.js";
import type { Finding } from "../checks/check.js";
import { dispatchFindings } from "../checks/dispatch.js";
import { fleetFindings } from "../checks/fleet.js";
import { stalledWorkflows } from "../checks/occupancy.js";
import type { FleetView } from "../status/fleet-view.js";
import { type AgentInfo, lastFailureOf } from "../status/status.js";
import type { OverviewContext, surveyIn } from "./context.js";

/** `kind` is the name of the matching `doctor` check, if there is one. */
export type Attention = Finding & { kind: string; workspace?: string };

/** The problems that need a person's attention, failures before warnings. */
export function attentionOf(
  context: OverviewContext,
  view: FleetView,
  agents: AgentInfo[],
  seen: ReturnType<typeof surveyIn>,
): Attention[] {
  const { fleet, dispatch } = context;
  const { state } = view;
  const isIdle = !state.supervisor && agents.some(({ schedules }) => schedules.some(({ nextRunAt }) => nextRunAt));
  const findings: Record<string, Omit<Attention, "kind">[]> = {
    collisions: collisionViews(occupanciesOf(seen.live, seen.actors)).map(({ workspace, parties, proven }) => ({
      workspace,
      detail: `${listSome(parties.map(({ name }) => name))} ${proven ? "are" : "may be"} at work in ${workspace} at once`,
      fix: "fleet collisions",
      isWarning: !proven,
    })),
    ...(dispatch.ledger.read().active && dispatchFindings(dispatch)),
    ...(fleet && fleetFindings(context, fleet, view)),
    config: view.configConcerns().map(({ detail, fix }) => ({ detail, fix, isWarning: true })),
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
