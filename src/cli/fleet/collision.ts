import type { Failure, SiteView } from "../../occupancy/contracts.js";
import type { Context } from "../../occupancy/survey.js";
import { occupiedHint } from "./answer.js";

export function collisionFailure(context: Context, sites: SiteView[]): Failure {
  const lines = sites.map(({ workspace, parties, claims }) => {
    const described = parties.map(({ name, proven }) => {
      const claim = claims.find(({ party }) => party === name);
      const lease =
        claim && `${claim.lease_id} ${claim.expires_at ? `until ${claim.expires_at}` : `while pid ${claim.pid} runs`}`;
      return proven ? `"${name}" (${lease ?? "no claim"})` : `${name} (unproven)`;
    });
    return `${workspace} has ${parties.length} parties: ${described.join(", ")}.`;
  });
  const hint = occupiedHint(context, " Launch no more writers.");
  return { code: "collision", message: lines.join("\n"), hint, claims: sites.flatMap(({ claims }) => claims) };
}
