import { adoptRegistry, agentRolesOf } from "../commands/registry.js";
import { DispatchError } from "../errors/dispatch.js";
import type { Dispatch } from "./dispatch.js";
import { checkLocations } from "./locations.js";

/** Makes the file's settings the active ones. True if they were not. */
export async function adoptSettings(dispatch: Dispatch, { isMigration = false } = {}): Promise<boolean> {
  const written = await dispatch.written();
  checkLocations(written, dispatch.env);
  return dispatch.commitIfDue((state) => adoptRegistry(state, written.adoption, isMigration));
}

export async function adoptOnFirstUse(dispatch: Dispatch): Promise<void> {
  if (!dispatch.ledger.read().active) await adoptSettings(dispatch);
}

/** A new event is frozen from the file, which must therefore be in force. Only `start` can vouch for live agents. */
export async function adoptForNewEvent(dispatch: Dispatch): Promise<void> {
  const { adoption } = await dispatch.written();
  const { active } = dispatch.ledger.read();
  if (active?.digest === adoption.digest) return;
  if (active && agentRolesOf(adoption.registry).length > 0) {
    throw new DispatchError(
      "role_binding_conflict",
      `${dispatch.source.configPath} has changed. Run \`herdr-dispatch start\` to adopt it.`,
    );
  }
  await adoptSettings(dispatch);
}
