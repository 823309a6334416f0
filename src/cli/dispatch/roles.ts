import { requireProject } from "../../commands/freeze.js";
import { ensureRole } from "../../dispatch/roles/roles.js";
import { planStart, start as startRoles } from "../../dispatch/roles/start.js";
import { adoptOnFirstUse } from "../../dispatch/settings/adoption.js";
import { InvalidArgumentError } from "../../errors/base.js";
import { asFault, DispatchError } from "../../errors/dispatch.js";
import { printJson } from "../shared/terminal.js";
import { type DispatchOptions, open, tell } from "./open.js";

export async function ensureComputer(options: DispatchOptions): Promise<void> {
  const dispatch = await open(options, "ensure");
  await adoptOnFirstUse(dispatch);
  const { computer } = dispatch.registry;
  printJson({ type: computer.name, ...(await ensureRole(dispatch, computer)) });
}

export async function ensureProjects(
  options: DispatchOptions & { project?: string; adoptPane?: string },
): Promise<number> {
  const { project, adoptPane } = options;
  if (adoptPane !== undefined && project === undefined) throw new InvalidArgumentError("--adopt-pane needs --project.");
  const dispatch = await open(options, "projects ensure");
  await adoptOnFirstUse(dispatch);
  const { registry } = dispatch;
  const results = [];
  const faults: DispatchError[] = [];
  for (const { id, role } of project === undefined ? registry.projects : [requireProject(registry, project)]) {
    const result = await ensureRole(dispatch, role, { adoptPane }).catch(asFault);
    if (result instanceof DispatchError) faults.push(result);
    results.push([
      id,
      result instanceof DispatchError ? { error: { code: result.code, message: result.message } } : result,
    ]);
  }
  printJson(Object.fromEntries(results));
  return exitFor(faults);
}

export async function start(options: DispatchOptions & { dryRun?: boolean; migrate?: boolean }): Promise<number> {
  const dispatch = await open(options, "start");
  const result = await (options.dryRun ? planStart : startRoles)(dispatch, options.migrate ?? false);
  printJson(result);
  return options.dryRun ? 0 : exitFor(result.issues);
}

function exitFor(issues: { code: string; message: string }[]): number {
  for (const { code, message } of issues) tell(`${code}: ${message}`);
  return issues.length > 0 ? 1 : 0;
}
