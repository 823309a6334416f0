import { openHops } from "../commands/hops.js";
import { DispatchError } from "../errors/dispatch.js";
import { isInFlight } from "../projections/hop.js";
import { uncertaintyOf } from "../projections/submission.js";
import type { Dispatch } from "./dispatch.js";
import type { Driver } from "./driver.js";
import { readinessOf } from "./record.js";
import type { Ensured } from "./roles/role-start.js";

// What `pump` and `watch` print.

/** By role name, what the last attempt to keep each role running found. */
export type EnsuredRoles = Map<string, Ensured | DispatchError>;

/** What the Computer role is doing, as of the driver's last round. */
export function progressOf(dispatch: Dispatch, { sender }: Driver) {
  const state = dispatch.ledger.read();
  const { name } = dispatch.registry.computer;
  const faults = [...sender.roles].flatMap(([role, seen]) =>
    seen instanceof DispatchError ? [[role, faultText(seen)]] : [],
  );
  const uncertain = [...state.unfinished.values()].filter(uncertaintyOf).map(({ eventId }) => eventId);
  const common = {
    unfinished: state.unfinished.size,
    uncertain,
    forwarding_errors: faults.length > 0 ? Object.fromEntries(faults) : undefined,
  };
  const target = openHops(state).find(
    ({ stage, hop, submission }) => submission && stage !== "project-consume" && isInFlight(hop),
  );
  const seen = sender.roles.get(name);
  if (target)
    return {
      state: "waiting_for_result",
      event_id: target.submission?.eventId,
      event_state: target.hop.state,
      since: target.hop.sentAt,
      ...common,
    };
  if (seen instanceof DispatchError || sender.awaited.has(name))
    return { state: "waiting_for_agent", agent_status: seen instanceof DispatchError ? null : seen?.status, ...common };
  const readiness = readinessOf(state, dispatch.host.clock.now());
  return readiness?.state === "ready"
    ? { state: "idle", ...common }
    : { state: "waiting_for_readiness", readiness, ...common };
}

export function watchView(dispatch: Dispatch, roles: EnsuredRoles, driver: Driver) {
  const { computer, projects } = dispatch.registry;
  const unlessFault = <Value>(found: Value | DispatchError) => (found instanceof DispatchError ? undefined : found);
  const faultOf = (name: string, found = roles.get(name)) =>
    found instanceof DispatchError ? faultText(found) : undefined;
  const [ensured, seen] = [unlessFault(roles.get(computer.name)), unlessFault(driver.sender.roles.get(computer.name))];
  const { state, ...progress } = progressOf(dispatch, driver);
  return {
    name: computer.name,
    pane: seen?.agent?.pane_id ?? null,
    status: seen?.status ?? null,
    created: ensured?.created ?? false,
    error: faultOf(computer.name),
    delivery: state,
    ...progress,
    managed_projects: projects.map(({ id }) => id),
    project_errors: Object.fromEntries(projects.map(({ id, role }) => [id, faultOf(role.name)])),
  };
}

function faultText({ code, message }: DispatchError): string {
  return `${code}: ${message}`;
}
