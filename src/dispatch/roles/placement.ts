import { OWNER_VARIABLE } from "../../adapters/detection/signatures.js";
import type { Pane, Snapshot } from "../../adapters/herdr/api.js";
import type { Herdr } from "../../adapters/herdr/client.js";
import { canonicalPath } from "../../adapters/workspaces.js";
import { rolesOf } from "../../commands/registry.js";
import { DispatchError } from "../../errors/dispatch.js";
import type { Registry, Role } from "../../events/registry.js";
import { partyOf } from "../party.js";
import { isInDirectory } from "./foreground.js";

const HOME_LABEL = "Work";

/** A new tab for a role: in the one workspace that is at its folder, or in a new one. */
export async function newPaneFor(herdr: Herdr, snapshot: Snapshot, registry: Registry, role: Role): Promise<Pane> {
  const project = registry.projects.find((known) => known.role.name === role.name);
  const label = project ? "Project-Orchestrator" : "Computer-Orchestrator";
  const pane = {
    cwd: role.cwd,
    env: { [OWNER_VARIABLE]: partyOf(registry.computerId, project?.id) },
    focus: false,
  } as const;

  const roleNames = rolesOf(registry).map(({ name }) => name);
  const taken = snapshot.agents
    .filter(({ name }) => roleNames.includes(name ?? ""))
    .map(({ workspace_id }) => workspace_id);
  const candidates = snapshot.workspaces.filter(({ workspace_id: id, label: named, worktree }) => {
    if (taken.includes(id)) return false;
    const hasPaneThere = snapshot.panes.some((other) => other.workspace_id === id && isInDirectory(other, role.cwd));
    if (!project) return hasPaneThere && named === HOME_LABEL;
    return hasPaneThere || (worktree && canonicalPath(worktree.checkout_path) === role.cwd);
  });
  const [workspace, ...others] = candidates.map(({ workspace_id }) => workspace_id);
  if (others.length > 0) {
    throw new DispatchError(
      "orchestrator_workspace_unresolved",
      `Workspaces ${[workspace, ...others].join(", ")} are all at ${role.cwd}. Close all but one.`,
    );
  }
  if (workspace) return (await herdr.call("tab.create", { ...pane, label, workspace_id: workspace })).root_pane;
  const { root_pane: root } = await herdr.call("workspace.create", { ...pane, label: project?.label ?? HOME_LABEL });
  await herdr.call("tab.rename", { tab_id: root.tab_id, label });
  return root;
}

/** Puts the roles' workspaces first, in order, and each role's tab first in its own. The rest keep their order. */
export async function arrange(herdr: Herdr, roles: Role[]): Promise<void> {
  const placesIn = ({ agents }: Snapshot) =>
    roles.flatMap(({ name }) => agents.find((agent) => agent.name === name) ?? []);
  const isFirstTab = ({ tabs }: Snapshot, place: Pane) =>
    tabs.find((tab) => tab.workspace_id === place.workspace_id)?.tab_id === place.tab_id;
  const areFirst = ({ workspaces }: Snapshot, places: Pane[]) =>
    places.every((place, index) => workspaces[index]?.workspace_id === place.workspace_id);

  const before = await herdr.snapshot();
  const places = placesIn(before);
  const ids = places.map(({ workspace_id }) => workspace_id);
  const shared = ids.find((id, index) => ids.indexOf(id) < index);
  if (shared)
    throw new DispatchError(
      "orchestrator_workspace_unresolved",
      `Two roles are in workspace ${shared}. Move one to a workspace of its own.`,
    );
  if (!areFirst(before, places)) {
    const firstOther = before.workspaces.find(({ workspace_id }) => !ids.includes(workspace_id));
    await herdr.call("workspace.move_block", { workspace_ids: ids, before_workspace_id: firstOther?.workspace_id });
  }
  for (const place of places)
    if (!isFirstTab(before, place)) await herdr.call("tab.move", { tab_id: place.tab_id, insert_index: 0 });

  const after = await herdr.snapshot();
  const now = placesIn(after);
  if (now.length === roles.length && areFirst(after, now) && now.every((place) => isFirstTab(after, place))) return;
  throw new DispatchError("layout_changed", "Herdr's layout changed while it was being arranged. Run `start` again.");
}
