import { fixtureCheck } from "../../audit/checks/check.js";
import { ledgerChecks } from "../../audit/checks/ledger.js";
import { occupancyChecks } from "../../audit/checks/occupancy.js";
import { pinsCheck } from "../../audit/checks/pins.js";
import { storageChecks } from "../../audit/checks/storage.js";
import type { AnyLedger } from "../../audit/ledgers.js";
import type { DataOf } from "../../workspaces/contracts.js";
import { openClaims } from "../../workspaces/survey.js";
import { checkTable, failedChecks } from "../shared/check-table.js";
import { world } from "../shared/world.js";
import { respond } from "./answer.js";

export function doctor(options: { json?: boolean }): Promise<number> {
  return respond<DataOf<"doctor">>("doctor", options.json, async (context) => {
    const { fixture } = world;
    const claims = context.sources.read("claims", () => openClaims(context));
    const checks = [
      ...(claims ? ledgerChecks("claims", claims.ledger as AnyLedger) : []),
      ...(await occupancyChecks(context)),
      ...(claims && !fixture ? storageChecks([claims.directory]) : []),
      ...(fixture ? [] : [pinsCheck({ disk: context.host.disk, env: context.env })]),
      fixtureCheck(fixture?.at),
    ];
    const message = failedChecks(checks);
    return {
      data: { checks },
      text: () => checkTable(checks),
      error: message ? { code: "check_failed", message } : undefined,
    };
  });
}
