import { readFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { lstat } from "../../adapters/lstat.js";
import { canonicalPath, locate } from "../../adapters/workspaces.js";
import { BUILTIN } from "../../commands/registry.js";
import { resolvePath } from "../../config/environment.js";
import type { Reporter } from "../../config/findings.js";
import type { WrittenRegistry } from "../../config/projects/load.js";
import { isTimeZone, ZONE_EXPECTED } from "../../config/timing.js";
import type { Project, Registry, Role } from "../../events/registry.js";
import { isWithin } from "../../projections/workspace.js";
import { bestEffort } from "../../store/cache-file.js";

export const INSTRUCTIONS = ["AGENTS.md", "README.md"];

export function rulesFolder({ paths, computerId }: Registry): string {
  return join(paths.hosts, computerId, "orchestration-rules");
}

/** Checks what the settings name on this machine: all of it, or what one project needs. */
export function checkLocations(written: WrittenRegistry, env: NodeJS.ProcessEnv, only?: string): void {
  const { registry } = written.adoption;
  written.check((report) => {
    if (!isTimeZone(registry.timezone)) report.error(["computer", "timezone"], ZONE_EXPECTED);
    checkInstructions(registry.computer, (message) => report.error(["computer", "orchestrator"], message));
    if (registry.isBound)
      for (const fault of bindingFaults(registry)) report.error(["computer", "mode"], `bound, but ${fault}`);
    for (const project of registry.projects) {
      if (project.id === (only ?? project.id))
        checkProject(registry, project, written.relativeProjects.has(project.id), env, report);
    }
  });
}

function checkProject(
  registry: Registry,
  { id, role }: Project,
  isRelative: boolean,
  env: NodeJS.ProcessEnv,
  report: Reporter,
): void {
  const refuse = (message: string) => report.error(["projects", id, "path"], message);
  const { cwd, launcher = [] } = role;
  const { exists, workspace } = locate(cwd);
  const home = registry.paths.workspace;
  const twin = registry.projects.find((other) => other.role.cwd === cwd);
  if (!exists) refuse(`${cwd} does not exist`);
  else if (cwd === home) refuse("is the Computer home itself");
  else if (isRelative && !isWithin(cwd, home))
    refuse(`leads out of the Computer home, to ${cwd}. Write it as an absolute path if that is meant`);
  else if (!workspace.isRepository || workspace.path !== cwd) refuse(`${cwd} is not the root of a git work tree`);
  else if (twin?.id !== id) refuse(`project ${twin?.id} has the same one`);
  else checkInstructions(role, refuse);

  for (const [index, item] of launcher.entries()) {
    const isOutside = !isWithin(canonicalPath(resolvePath(cwd, item, env)), cwd);
    if (isOutside && !(index === 0 && isAbsolute(item)))
      report.error(["projects", id, "orchestrator", "launcher", index], `${item} is outside the checkout`);
  }
}

/** A built-in role reads nothing. */
function checkInstructions({ kind, cwd }: Role, refuse: (message: string) => void): void {
  const missing = INSTRUCTIONS.filter((name) => kind !== BUILTIN && textOf(join(cwd, name)) === undefined);
  if (missing.length > 0) refuse(`${cwd} has no readable ${missing.join(" or ")} for its ${kind} role`);
}

function bindingFaults(registry: Registry): string[] {
  const { paths, computerId } = registry;
  const rules = rulesFolder(registry);
  const links = [
    ["orchestration-rules", rules],
    ...INSTRUCTIONS.map((name) => [name, join(paths.dotfiles, "config/workspace", name)]),
  ];
  const faults = links.flatMap(([name = "", target = ""]) => {
    const link = locate(name, paths.workspace);
    return link.exists && link.path === canonicalPath(target)
      ? []
      : `${join(paths.workspace, name)} does not lead to ${target}`;
  });
  const isNamed = lstat(paths.identity)?.isFile() && textOf(paths.identity)?.trim() === computerId;
  if (!isNamed) faults.push(`${paths.identity} is not a file that says ${computerId}`);
  const profile = textOf(join(rules, "profile"))?.trim();
  if (!profile || (profile === "mac") !== (process.platform === "darwin"))
    faults.push(`${join(rules, "profile")} does not name a profile for this system`);
  return faults;
}

function textOf(path: string): string | undefined {
  return bestEffort(() => readFileSync(path, "utf8"));
}
