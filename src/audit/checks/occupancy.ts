import { shellLine } from "../../adapters/shell.js";
import { pause } from "../../common/clock.js";
import type { Lease } from "../../projections/leases.js";
import { describeLease } from "../../projections/leases.js";
import type { Source } from "../../workspaces/sources.js";
import { Sources } from "../../workspaces/sources.js";
import type { Survey } from "../../workspaces/survey.js";
import { type Context, survey } from "../../workspaces/survey.js";
import { leaseView } from "../../workspaces/views.js";
import type { Finding } from "./check.js";
import { type Check, checkOf } from "./check.js";

const SWEEP = "fleet claims --sweep";

const RELEASE_MS = 500;
const SOURCE_FIXES: Record<Source["name"], string> = {
  claims: "Make HERDBOOK_HOME readable and writable. For a damaged ledger: herdbook doctor --repair",
  processes: "Run fleet where it can see the machine's processes",
  delegate: "Mend or remove the records named",
};

/** Whether `fleet`'s sources can be read, and what has been left behind in workspaces. */
export async function occupancyChecks(context: Context): Promise<Check[]> {
  const { stale: suspects, workflows } = survey(context);
  const stale = await stillStale(context, suspects);
  const sources = context.sources.all.map(({ name, status, required, reason = status }) =>
    checkOf(
      `source_${name}`,
      status === "ok" ? [] : [{ detail: reason, fix: SOURCE_FIXES[name], isWarning: !required }],
      "reachable",
    ),
  );
  // Every stale lease gets a line, with no limit on their number.
  const detail = stale
    .map((lease) => `${describeLease(lease)}, but ${lease.holder ? "that process is gone" : "that has passed"}`)
    .join("\n");
  const leases = stale.length > 0 ? stale.map((lease) => leaseView(lease, false)) : undefined;
  return [
    ...sources,
    { ...checkOf("stale_leases", leases ? [{ detail, fix: SWEEP }] : []), leases },
    checkOf("stalled_workflows", stalledWorkflows(workflows())),
  ];
}

/** Checks again after a pause, since a watcher takes a moment to release the lease of a process that has exited. */
async function stillStale(context: Context, suspects: Lease[]): Promise<Lease[]> {
  if (context.sightings || !suspects.some(({ holder }) => holder)) return suspects;
  await pause(context.host.clock, RELEASE_MS);
  const later = new Set(survey({ ...context, sources: new Sources() }).stale.map(({ leaseId }) => leaseId));
  return suspects.filter(({ leaseId }) => later.has(leaseId));
}

export function stalledWorkflows(workflows: ReturnType<Survey["workflows"]>): Finding[] {
  return workflows
    .filter(({ state }) => state === "stalled")
    .map(({ id, source, workspace: { path }, status }) => ({
      detail: `${id} in ${path} is recorded as ${status ?? "begun"}, but its supervisor is gone`,
      fix: source === "fleet" ? SWEEP : shellLine(["delegate", "--cwd", path, "workflow", "run", "--resume", id]),
      isWarning: true,
    }));
}
