import { openLegs } from "../commands/hops.js";
import { DispatchError } from "../errors/dispatch.js";
import { uncertaintyOf } from "../projections/delivery.js";
import { isInFlight } from "../projections/hop.js";
import type { Dispatch } from "./dispatch.js";
import type { Driver } from "./driver.js";
import { readinessOf } from "./record.js";
import type { Ensured } from "./roles/roles.js";

// What `pump` and `watch` print.

/** By role name, what the last attempt to keep each role running found. */
export type RoleRound = Map<string, Ensured | DispatchError>;

/** What the Computer role is doing, after the driver's last look. */
export function standingOf(dispatch: Dispatch, { courier }: Driver) {
  const state = dispatch.ledger.read();
  const { name } = dispatch.registry.computer;
  const faults = [...courier.seen].flatMap(([role, seen]) =>
    seen instanceof DispatchError ? [[role, faultText(seen)]] : [],
  );
  const uncertain = [...state.deliveries.values()].filter(uncertaintyOf).map(({ eventId }) => eventId);
  const common = {
    unfinished: state.deliveries.size,
    uncertain,
    forwarding_errors: faults.length > 0 ? Object.fromEntries(faults) : undefined,
  };
  const leg = openLegs(state).find(
    ({ stage, hop, delivery }) => delivery && stage !== "project-consume" && isInFlight(hop),
  );
  const seen = courier.seen.get(name);
  if (leg)
    return {
      state: "waiting_for_result",
      event_id: leg.delivery?.eventId,
      event_state: leg.hop.state,
      since: leg.hop.sentAt,
      ...common,
    };
  if (seen instanceof DispatchError || courier.awaited.has(name))
    return { state: "waiting_for_agent", agent_status: seen instanceof DispatchError ? null : seen?.status, ...common };
  const readiness = readinessOf(state, dispatch.host.clock.now());
  return readiness?.state === "ready"
    ? { state: "idle", ...common }
    : { state: "waiting_for_readiness", readiness, ...common };
}

export function watchView(dispatch: Dispatch, roles: RoleRound, driver: Driver) {
  const { computer, projects } = dispatch.registry;
  const unlessFault = <Value>(found: Value | DispatchError) => (found instanceof DispatchError ? undefined : found);
  const faultOf = (name: string, found = roles.get(name)) =>
    found instanceof DispatchError ? faultText(found) : undefined;
  const [ensured, seen] = [unlessFault(roles.get(computer.name)), unlessFault(driver.courier.seen.get(computer.name))];
  const { state: delivery, ...standing } = standingOf(dispatch, driver);
  return {
    name: computer.name,
    pane: seen?.agent?.pane_id ?? null,
    status: seen?.status ?? null,
    created: ensured?.created ?? false,
    error: faultOf(computer.name),
    delivery,
    ...standing,
    managed_projects: projects.map(({ id }) => id),
    project_errors: Object.fromEntries(projects.map(({ id, role }) => [id, faultOf(role.name)])),
  };
}

function faultText({ code, message }: DispatchError): string {
  return `${code}: ${message}`;
}
