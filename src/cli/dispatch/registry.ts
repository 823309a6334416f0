import { shellLine } from "../../adapters/shell.js";
import { rolesOf } from "../../commands/registry.js";
import { type RegistrySource, registrySource } from "../../config/projects/source.js";
import { Dispatch } from "../../dispatch/dispatch.js";
import { inspectRole } from "../../dispatch/roles/roles.js";
import { checkLocations, rulesFolder } from "../../dispatch/settings/locations.js";
import { RegistryFile } from "../../dispatch/settings/registry-file.js";
import type { Registry } from "../../events/registry.js";
import { print, printJson } from "../shared/terminal.js";
import { world } from "../shared/world.js";
import { type DispatchOptions, open, tell } from "./open.js";

const VARIABLES: Record<keyof Registry["paths"], string> = {
  dotfiles: "DOTFILES_DIR",
  idea: "WORKSPACE_IDEA_ROOT",
  workspace: "WORKSPACE_ROOT",
  dags: "WORKSPACE_DAGU_DAGS_DIR",
  hosts: "WORKSPACE_HOSTS_DIR",
  identity: "WORKSPACE_ID_FILE",
  state: "WORKSPACE_ORCHESTRATOR_STATE_DIR",
};

async function load({ config }: DispatchOptions, { withLocations = true } = {}) {
  if (world.fixture) return open({}, "check");
  const source = registrySource(config, process.env);
  const written = await new RegistryFile(source, process.env).read();
  if (withLocations) checkLocations(written, process.env);
  return { source, registry: written.adoption.registry };
}

export async function paths(
  options: DispatchOptions & { shell?: boolean; get?: keyof Registry["paths"] },
): Promise<void> {
  const { paths: all } = (await load(options, { withLocations: false })).registry;
  const exports = Object.entries(all).map(
    ([key, path]) => `export ${VARIABLES[key as keyof typeof all]}=${shellLine([path])}`,
  );
  if (options.get) print(all[options.get]);
  else if (options.shell) print(exports.join("\n"));
  else printJson(all);
}

export async function check(options: DispatchOptions & { live?: boolean }): Promise<number> {
  const { source, registry } = await load(options);
  const roles = options.live && (await liveRoles(options, registry));
  const issues = await sandboxIssues(source, registry);
  for (const { code, message } of issues) tell(`${code}: ${message}`);
  printJson({
    computer_name: registry.computer.name,
    config: source.configPath,
    computer_id: registry.computerId,
    rules: rulesFolder(registry),
    kind: registry.computer.kind,
    timezone: registry.timezone,
    broker_socket: registry.socket,
    paths: registry.paths,
    roles,
    issues: issues.length > 0 ? issues : undefined,
  });
  // Without --live, the exit status says only whether the registry is valid.
  return options.live && issues.length > 0 ? 1 : 0;
}

async function sandboxIssues(source: RegistrySource, registry: Registry) {
  const roles = rolesOf(registry).filter(({ kind }) => kind === "codex");
  if (roles.length === 0 || world.fixture) return [];
  const { bridgeRefusal } = await import("../../dispatch/codex-sandbox.js");
  const dispatch = new Dispatch(world.host, world.env, source, registry.stateDir, "herdr-dispatch check");
  const message = await bridgeRefusal(dispatch, roles);
  return message ? [{ code: "bridge_refused", message }] : [];
}

async function liveRoles(options: DispatchOptions, registry: Registry) {
  const dispatch = await open(options, "check");
  const roles = [];
  for (const role of rolesOf(registry)) {
    const { status, generation, agent } = await inspectRole(dispatch, role);
    roles.push({
      name: role.name,
      kind: role.kind,
      cwd: role.cwd,
      agent_status: status,
      terminal_id: generation.terminal,
      pane_id: agent?.pane_id,
    });
  }
  return roles;
}

export async function listProjects(options: DispatchOptions): Promise<void> {
  const projects = (await load(options)).registry.projects.map(({ id, role, label, tasks }) => ({
    project: id,
    repo: role.cwd,
    workspace_label: label,
    route: role,
    tasks: Object.entries(tasks).map(([task, { scope, input_env, verify_entrypoint }]) => ({
      task,
      scope,
      input_env,
      has_verifier: verify_entrypoint !== undefined,
    })),
  }));
  printJson({ managed_count: projects.length, projects });
}
