import { occupanciesOf, occupantsOf } from "../../projections/occupancy.js";
import { overlaps } from "../../projections/workspace.js";
import type { DataOf } from "../../workspaces/contracts.js";
import { survey } from "../../workspaces/survey.js";
import { actorView, collisionViews, liveLeaseView } from "../../workspaces/views.js";
import { oneLine } from "../shared/terminal.js";
import { respond } from "./answer.js";
import { existingLocation, nameOf } from "./operands.js";

export function repo(options: { for?: string; json?: boolean }, path?: string): Promise<number> {
  return respond<DataOf<"repo">>("repo", options.json, async (context) => {
    const { workspace } = existingLocation(path);
    const name = nameOf("--for", options.for);
    const { live, actors, callerAs } = survey(context, workspace);
    const others = occupantsOf(workspace, live, actors, callerAs(name));
    const claims = others.leases.map(liveLeaseView);
    const occupied = claims.length + others.actors.length > 0;
    // "Occupied" holds whatever else is unknown. "Safe" needs every required source.
    if (!occupied) context.sources.requireComplete();
    const data = {
      workspace: workspace.path,
      for: name ?? null,
      occupied,
      claims,
      actors: others.actors.map(actorView),
    };
    if (!occupied) return { data, text: () => oneLine(`${workspace.path} is safe${name ? ` for "${name}"` : ""}.`) };
    return { data, error: (await import("./refusals.js")).occupiedFailure(context, others) };
  });
}

export function collisions(options: { json?: boolean }, path?: string): Promise<number> {
  return respond<DataOf<"collisions">>("collisions", options.json, async (context) => {
    const asked = path === undefined ? undefined : existingLocation(path).workspace;
    const { live, actors } = survey(context, asked);
    const occupancies = occupanciesOf(live, actors).filter(
      ({ workspace, state }) => state === "collision" && (!asked || overlaps(asked, workspace)),
    );
    if (occupancies.length === 0) context.sources.requireComplete();
    const data = { collisions: collisionViews(occupancies) };
    return occupancies.length > 0
      ? { data, error: (await import("./refusals.js")).collisionFailure(context, data.collisions) }
      : { data, text: () => "No collisions." };
  });
}
