import { findProgram } from "../../adapters/processes/find-program.js";
import type { Actor } from "../../projections/actors.js";
import { describeLease, type Lease } from "../../projections/leases.js";
import type { Failure, OccupancyView } from "../../workspaces/contracts.js";
import type { Context } from "../../workspaces/survey.js";
import { liveLeaseView } from "../../workspaces/views.js";

// The messages for a workspace that another party occupies. This module is not loaded when the answer is "safe".

export function occupiedFailure(context: Context, { leases, actors }: { leases: Lease[]; actors: Actor[] }): Failure {
  const writers = actors
    .filter(({ process }) => !leases.some(({ holder }) => holder?.pid === process.pid))
    .map(
      ({ kind, process, party, workspace }) =>
        `${kind} (pid ${process.pid}) is working in ${workspace.path} ${party ? `for "${party}"` : "with no claim"}`,
    );
  const message = `${[...leases.map(describeLease), ...writers].join(".\n")}.`;
  return { code: "workspace_occupied", message, hint: occupiedHint(context), claims: leases.map(liveLeaseView) };
}

export function collisionFailure(context: Context, occupancies: OccupancyView[]): Failure {
  const lines = occupancies.map(({ workspace, parties, claims }) => {
    const described = parties.map(({ name, proven }) => {
      const claim = claims.find(({ party }) => party === name);
      const lease =
        claim && `${claim.lease_id} ${claim.expires_at ? `until ${claim.expires_at}` : `while pid ${claim.pid} runs`}`;
      return proven ? `"${name}" (${lease ?? "no claim"})` : `${name} (unproven)`;
    });
    return `${workspace} has ${parties.length} parties: ${described.join(", ")}.`;
  });
  const hint = occupiedHint(context, " Launch no more writers.");
  return { code: "collision", message: lines.join("\n"), hint, claims: occupancies.flatMap(({ claims }) => claims) };
}

export function occupiedHint({ env }: Context, more = ""): string {
  const post = findProgram("post", env.PATH)
    ? " Send them a note with `post` (`post rooms` finds their room); a reply is no permission."
    : "";
  return `Do not write there. Wait, work elsewhere, or tell the user; \`fleet status\` shows more.${post}${more}`;
}
