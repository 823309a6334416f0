import { Herdr } from "../../adapters/herdr/client.js";
import { adoptRegistry, agentRolesOf, rolesOf } from "../../commands/registry.js";
import { asFault, type DispatchError } from "../../errors/dispatch.js";
import type { Role } from "../../events/registry.js";
import type { Dispatch } from "../dispatch.js";
import { adoptSettings } from "../settings/adoption.js";
import { checkLocations } from "../settings/locations.js";
import type { LaunchAudit } from "./in-herdr.js";
import { arrange } from "./placement.js";
import type { Ensured } from "./role-start.js";
import { auditRole, ensureRole } from "./roles.js";

interface Issue {
  role?: string;
  code: string;
  message: string;
}

const LAUNCH_POLICY = "A live role is reused and never restarted. Launch settings apply when its agent next starts.";

/** What `start` would do, with the file's settings. It changes nothing. */
export async function planStart(dispatch: Dispatch, isMigration: boolean) {
  const written = await dispatch.fileSettings();
  const { adoption } = written;
  checkLocations(written, dispatch.env);
  const state = dispatch.ledger.read();
  const changed = state.active?.digest !== adoption.digest;
  const issues: Issue[] = [];
  try {
    adoptRegistry(state, adoption, isMigration);
  } catch (error) {
    issues.push(issueOf(asFault(error)));
  }
  const roles = [];
  for (const role of rolesOf(adoption.registry)) {
    const audit = await auditRole(dispatch, role);
    if (audit.fault) issues.push(issueOf(audit.fault, role));
    roles.push(roleView(role, audit));
  }
  return { dry_run: true, changed, applied: false, launch_audited: true, roles, issues };
}

/** Adopts the settings, starts the roles that are missing, and arranges them all in Herdr if none has a fault. */
export async function start(dispatch: Dispatch, isMigration: boolean) {
  const herdr = new Herdr(dispatch.host.clock, dispatch.env);
  if (agentRolesOf((await dispatch.fileSettings()).adoption.registry).length > 0) await herdr.snapshot();
  const changed = await adoptSettings(dispatch, { isMigration, isByOperator: true });
  const { registry } = dispatch;

  const issues: Issue[] = [];
  const results: (Ensured | { error: Issue })[] = [];
  const roles: ReturnType<typeof roleView>[] = [];
  for (const role of rolesOf(registry)) {
    try {
      const ensured = await ensureRole(dispatch, role);
      const audit = await auditRole(dispatch, role);
      roles.push(roleView(role, audit));
      if (audit.fault) throw audit.fault;
      results.push(ensured);
    } catch (error) {
      const issue = issueOf(asFault(error), role);
      issues.push(issue);
      results.push({ error: issue });
    }
  }
  const agents = agentRolesOf(registry);
  if (issues.length === 0 && agents.length > 0)
    await arrange(herdr, agents).catch((error) => issues.push(issueOf(asFault(error))));

  const success = issues.length === 0;
  return {
    success,
    issues,
    configuration: { changed, applied: changed },
    computer: results[0],
    projects: registry.projects.map(({ id }, index) => ({ project: id, result: results[index + 1] })),
    layout: { dry_run: false, verified: success, launch_audited: true, roles },
    launch_policy: LAUNCH_POLICY,
  };
}

function issueOf({ code, message }: DispatchError, role?: Role): Issue {
  return { role: role?.name, code, message };
}

function roleView({ name, cwd, kind, launcher, args }: Role, { status, agent, argv }: LaunchAudit) {
  return {
    name,
    cwd,
    missing: status === "pending_start",
    workspace_id: agent?.workspace_id ?? null,
    tab_id: agent?.tab_id ?? null,
    pane_id: agent?.pane_id ?? null,
    terminal_id: agent?.terminal_id ?? null,
    configured_launch: { kind, launcher: launcher ?? null, args },
    launch_status: status,
    observed_argv: argv ?? null,
  };
}
