import { dirname } from "node:path";
import { adoptHome, adoptRegistry, agentRolesOf } from "../../commands/registry.js";
import { DispatchError } from "../../errors/dispatch.js";
import { claimsDirectory } from "../../workspaces/claims.js";
import type { Dispatch } from "../dispatch.js";
import { checkLocations } from "./locations.js";

/** Makes the file's settings the active ones. True if anything changed. */
export async function adoptSettings(
  dispatch: Dispatch,
  { isMigration = false, isByOperator = false } = {},
): Promise<boolean> {
  const written = await dispatch.fileSettings();
  checkLocations(written, dispatch.env);
  const path = ownHome(dispatch);
  return dispatch.commitIfAny((state) => [
    ...adoptRegistry(state, written.adoption, isMigration),
    ...adoptHome(state, path, isByOperator),
  ]);
}

const ownHome = ({ env }: Dispatch) => dirname(claimsDirectory(env));

export async function adoptOnFirstUse(dispatch: Dispatch): Promise<void> {
  if (!dispatch.ledger.read().active) await adoptSettings(dispatch);
}

/**
 * A new event is frozen from the file, so its settings must be the adopted ones. With agent roles, only `start` may
 * adopt them, since it checks the running agents.
 */
export async function adoptForNewEvent(dispatch: Dispatch): Promise<void> {
  const { adoption } = await dispatch.fileSettings();
  const { active, herdbookHome } = dispatch.ledger.read();
  // An unset HERDBOOK_HOME is not a change: Dagu does not pass it on.
  if (herdbookHome && dispatch.env.HERDBOOK_HOME && herdbookHome !== ownHome(dispatch)) {
    throw new DispatchError(
      "deployment_changed",
      `Handlers take their leases in ${herdbookHome}, but HERDBOOK_HOME is ${ownHome(dispatch)}. Run \`herdr-dispatch start\` to adopt it.`,
    );
  }
  if (active?.digest === adoption.digest) return;
  if (active && agentRolesOf(adoption.registry).length > 0) {
    throw new DispatchError(
      "role_binding_conflict",
      `${dispatch.source.configPath} has changed. Run \`herdr-dispatch start\` to adopt it.`,
    );
  }
  await adoptSettings(dispatch);
}
