import { DispatchError } from "../errors/dispatch.js";
import { listSome } from "../errors/list-some.js";
import type { DispatchEvent, DispatchEventOf } from "../events/dispatch.js";
import type { Registry, Role } from "../events/registry.js";
import type { DispatchState } from "../projections/dispatch.js";

export type Adoption = DispatchEventOf<"registry.adopted">;

export const BUILTIN = "builtin";
const HOME = "Computer home";

export function rolesOf({ computer, projects }: Registry): Role[] {
  return [computer, ...projects.map(({ role }) => role)];
}

export function agentRolesOf(registry: Registry): Role[] {
  return rolesOf(registry).filter(({ kind }) => kind !== BUILTIN);
}

/** No events if these are the active settings. `isMigration` allows changes that would leave a running role or service behind. */
export function adoptRegistry(
  { active, unfinished }: DispatchState,
  next: Adoption,
  isMigration = false,
): DispatchEvent[] {
  if (!active) return [next];
  if (active.digest === next.digest) return [];
  const moved = deploymentChanges(active, next);
  if (moved.length > 0 && !isMigration) {
    const remedy =
      "Restore the YAML, or close the roles concerned and run `herdr-dispatch start --migrate`." +
      (moved.includes(HOME) ? " A second computer needs a runtime.broker_state_dir of its own instead." : "");
    throw new DispatchError("deployment_changed", `These have changed: ${listSome(moved)}. ${remedy}`);
  }
  if (unfinished.size > 0) {
    const remedy = "Keep the YAML as it was until they finish, or reconcile them.";
    throw new DispatchError(
      "configuration_busy",
      `The settings have changed while events are unfinished: ${listSome([...unfinished.keys()])}. ${remedy}`,
    );
  }
  return [next];
}

/** The first HERDBOOK_HOME stays in force until an operator's command has another. */
export function adoptHome({ herdbookHome }: DispatchState, path: string, isByOperator: boolean): DispatchEvent[] {
  return herdbookHome === path || (herdbookHome && !isByOperator) ? [] : [{ type: "home.adopted", path }];
}

function deploymentChanges(before: Adoption, after: Adoption): string[] {
  const [old, next] = [identityOf(before), identityOf(after)];
  return [...next].filter(([name, value]) => (old.get(name) ?? value) !== value).map(([name]) => name);
}

function identityOf({ registry, source }: Adoption): Map<string, string> {
  return new Map([
    ["computer.id", registry.computerId],
    [HOME, registry.paths.workspace],
    ["the config's path", source],
    ["transport.broker_socket", registry.socket],
    ["runtime.execution_state_dir", registry.paths.state],
    ...registry.projects.flatMap(({ id, role }): [string, string][] => [
      [`projects.${id}.path`, role.cwd],
      [`projects.${id}.orchestrator.key`, role.name],
    ]),
  ]);
}
