import { toError } from "../errors/base.js";
import { describeLease } from "../projections/leases.js";
import type { Check } from "./contracts.js";
import type { Source } from "./sources.js";
import { type Context, openClaims, survey } from "./survey.js";
import { leaseView } from "./views.js";

const SOURCE_FIXES: Record<Source["name"], string> = {
  claims: "Make HERDBOOK_HOME readable and writable, or restore the ledger",
  processes: "Run fleet where it can see the machine's processes",
  delegate: "Mend or remove the records named",
};

/** Offline checks of all that `fleet`'s answers rest on. */
export function examine(context: Context): Check[] {
  const { stale } = survey(context);
  const sourceChecks = context.sources.all.map(({ name, status, required, reason }): Check => {
    if (status === "ok") return { name: `source_${name}`, status: "pass", detail: "reachable" };
    return {
      name: `source_${name}`,
      status: required ? "fail" : "warn",
      detail: reason ?? status,
      fix: SOURCE_FIXES[name],
    };
  });
  const staleCheck: Check =
    stale.length === 0
      ? { name: "stale_leases", status: "pass", detail: "none" }
      : {
          name: "stale_leases",
          status: "fail",
          detail: stale
            .map((lease) => `${describeLease(lease)}, but ${lease.holder ? "that process is gone" : "that has passed"}`)
            .join("\n"),
          fix: "fleet claims --sweep",
          leases: stale.map((lease) => leaseView(lease, false)),
        };
  return [...sourceChecks, integrity(context), staleCheck];
}

/** Everyday commands start from a snapshot. This reads every line. */
function integrity(context: Context): Check {
  const name = "claims_integrity";
  try {
    return {
      name,
      status: "pass",
      detail: `${[...openClaims(context).ledger.stretches()].length} commits, each matching its checksum and its place in the chain`,
    };
  } catch (error) {
    return {
      name,
      status: "fail",
      detail: toError(error).message,
      fix: "Restore the ledger, or move it away, which releases every claim",
    };
  }
}
