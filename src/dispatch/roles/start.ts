import { Herdr } from "../../adapters/herdr/client.js";
import { adoptRegistry, agentRolesOf, rolesOf } from "../../commands/registry.js";
import { DispatchError } from "../../errors/dispatch.js";
import type { Role } from "../../events/registry.js";
import type { Dispatch } from "../dispatch.js";
import { adoptSettings } from "../settings/adoption.js";
import { checkLocations } from "../settings/locations.js";
import { type Ensured, hostOf, type LaunchAudit } from "./host.js";
import { arrange } from "./placement.js";

interface Issue {
  role?: string;
  code: string;
  message: string;
}

const LAUNCH_POLICY = "A live role is reused and never restarted. Launch settings apply when its agent next starts.";

/** What `start` would do, with the file's settings. It changes nothing. */
export async function planStart(dispatch: Dispatch, isMigration: boolean) {
  const written = await dispatch.written();
  const { adoption } = written;
  checkLocations(written, dispatch.env);
  const state = dispatch.ledger.read();
  const changed = state.active?.digest !== adoption.digest;
  const issues: Issue[] = [];
  await noting(issues, undefined, async () => adoptRegistry(state, adoption, isMigration));
  const roles = [];
  for (const role of rolesOf(adoption.registry)) {
    const audit = await auditOf(dispatch, role);
    if (audit.issue) issues.push({ role: role.name, ...audit.issue });
    roles.push(roleView(role, audit));
  }
  return { dry_run: true, changed, applied: false, launch_audited: true, roles, issues };
}

/** Adopts the settings, starts the roles that are missing, and arranges them all if nothing is amiss. */
export async function start(dispatch: Dispatch, isMigration: boolean) {
  const herdr = new Herdr(dispatch.host.clock, dispatch.env);
  if (agentRolesOf((await dispatch.written()).adoption.registry).length > 0) await herdr.snapshot();
  const changed = await adoptSettings(dispatch, { isMigration, isByOperator: true });
  const { registry } = dispatch;

  const issues: Issue[] = [];
  const results: (Ensured | { error: Issue | undefined })[] = [];
  const roles: ReturnType<typeof roleView>[] = [];
  for (const role of rolesOf(registry)) {
    const result = await noting(issues, role.name, async () => {
      const ensured = await (await hostOf(dispatch, role)).ensure(role);
      const audit = await auditOf(dispatch, role);
      roles.push(roleView(role, audit));
      if (audit.issue) throw new DispatchError(audit.issue.code, audit.issue.message);
      return ensured;
    });
    results.push(result ?? { error: issues.at(-1) });
  }
  const agents = agentRolesOf(registry);
  if (issues.length === 0 && agents.length > 0) await noting(issues, undefined, () => arrange(herdr, agents));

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

async function auditOf(dispatch: Dispatch, role: Role): Promise<LaunchAudit> {
  return (await hostOf(dispatch, role)).audit(role);
}

async function noting<Result>(
  issues: Issue[],
  role: string | undefined,
  work: () => Promise<Result>,
): Promise<Result | undefined> {
  try {
    return await work();
  } catch (error) {
    if (!(error instanceof DispatchError)) throw error;
    issues.push({ role, code: error.code, message: error.message });
    return undefined;
  }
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
