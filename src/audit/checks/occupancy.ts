import { shellLine } from "../../adapters/shell.js";
import type { Source } from "../../occupancy/sources.js";
import { type Context, survey } from "../../occupancy/survey.js";
import { leaseView } from "../../occupancy/views.js";
import { describeLease } from "../../projections/leases.js";
import { type Check, checkOf } from "./check.js";

const SWEEP = "fleet claims --sweep";

const SOURCE_FIXES: Record<Source["name"], string> = {
  claims: "Make HERDBOOK_HOME readable and writable. For a damaged ledger: herdbook doctor --repair",
  processes: "Run fleet where it can see the machine's processes",
  delegate: "Mend or remove the records named",
};

/** Whether `fleet`'s sources can be read, and what has been left behind in workspaces. */
export function occupancyChecks(context: Context): Check[] {
  const { stale, workflows } = survey(context);
  const sources = context.sources.all.map(({ name, status, required, reason = status }) =>
    checkOf(
      `source_${name}`,
      status === "ok" ? [] : [{ detail: reason, fix: SOURCE_FIXES[name], isWarning: !required }],
      "reachable",
    ),
  );
  // Each has its own line, however many there are.
  const detail = stale
    .map((lease) => `${describeLease(lease)}, but ${lease.holder ? "that process is gone" : "that has passed"}`)
    .join("\n");
  const leases = stale.length > 0 ? stale.map((lease) => leaseView(lease, false)) : undefined;
  const stalled = workflows()
    .filter(({ state }) => state === "stalled")
    .map(({ id, source, workspace: { path }, status }) => ({
      detail: `${id} in ${path} is recorded as ${status ?? "begun"}, but its supervisor is gone`,
      fix: source === "fleet" ? SWEEP : shellLine(["delegate", "--cwd", path, "workflow", "run", "--resume", id]),
      isWarning: true,
    }));
  return [
    ...sources,
    { ...checkOf("stale_leases", leases ? [{ detail, fix: SWEEP }] : []), leases },
    checkOf("stalled_workflows", stalled),
  ];
}
