import { dirname, join } from "node:path";
import stringify from "fast-json-stable-stringify";
import type { Adoption } from "../../commands/registry.js";
import { invalidConfig } from "../../errors/config.js";
import type { Project, Registry, Role } from "../../events/registry.js";
import { checksum } from "../../store/commit-line.js";
import { contentDigest, type Digests } from "../digests.js";
import { resolvePath } from "../environment.js";
import { Findings, type Reporter } from "../findings.js";
import type { Environment } from "../home.js";
import { layerOf } from "../layer.js";
import { readTextFile } from "../text-file.js";
import { validate } from "../validate.js";
import { readYaml } from "../yaml/file.js";
import { checkRules, enabledIds } from "./rules.js";
import { type LaunchSettings, type ProjectsFile, projectsSchema } from "./schema.js";
import { DEFAULT_SOCKET, DEFAULT_STATE_DIR, type RegistrySource } from "./source.js";

const LARGEST_FILE_BYTES = 1024 * 1024;
/** The original herdr-dispatch's default, which existing files rely on. */
const DEFAULT_TIMEZONE = "Asia/Taipei";

export interface WrittenRegistry {
  adoption: Adoption;
  /** The ids of the projects whose path is relative to the Computer home. */
  relativeProjects: ReadonlySet<string>;
  digests: Digests;
  /** Runs further checks, and throws their faults with the lines that they are about. */
  check(work: (report: Reporter) => void): void;
}

/** Reads `projects.yaml`. Its paths are not checked, so events stay readable when a project's folder is missing. */
export function loadRegistry(
  { home, configPath }: RegistrySource,
  env: Environment,
  canonical: (path: string) => string,
): WrittenRegistry {
  const content = readTextFile(configPath, LARGEST_FILE_BYTES);
  if ("fault" in content) throw invalidConfig([{ file: configPath, path: "", message: content.fault }], configPath);
  const yaml = { path: configPath, text: content.text };
  const layer = layerOf(readYaml(yaml), dirname(configPath), yaml);
  const check = <Result>(work: (report: Reporter) => Result): Result => {
    const findings = new Findings();
    const result = work(findings.about(layer));
    findings.throwErrors(configPath);
    return result;
  };
  // All of it is passed as literal, since `${…}` here is a task's placeholder and not a variable.
  const file = check((report) => validate(projectsSchema, layer.data, {}, report, layer.data)) as ProjectsFile;
  check((report) => checkRules(file, report));
  const registry = resolve(file, home, (path) => canonical(resolvePath(home, path, env)));
  const relativeProjects = new Set(
    enabledIds(file.projects).filter((id) => !/^[~/]/.test(file.projects?.[id]?.path ?? "")),
  );
  return {
    adoption: {
      type: "registry.adopted",
      registry,
      digest: checksum(stringify(registry)),
      source: canonical(configPath),
    },
    relativeProjects,
    digests: [[configPath, contentDigest(content)]],
    check,
  };
}

function resolve(file: ProjectsFile, home: string, pathOf: (written: string) => string): Registry {
  const { computer, runtime = {}, binding = {}, projects = {} } = file;
  const idea = pathOf(binding.idea_dir ?? "~/idea");
  const projectOf = (id: string): Project => {
    const { path, orchestrator, workspace, tasks = {} } = projects[id] as NonNullable<(typeof projects)[string]>;
    const defaults = { timeout_seconds: 7200, same_day: false, input_env: [] };
    return {
      id,
      label: workspace?.label ?? id,
      role: roleOf(`project-orchestrator-${orchestrator.key}`, pathOf(path), orchestrator),
      tasks: Object.fromEntries(Object.entries(tasks).map(([name, task]) => [name, { ...defaults, ...task }])),
    };
  };
  return {
    computerId: computer.id,
    isBound: computer.mode === "bound",
    timezone: computer.timezone ?? DEFAULT_TIMEZONE,
    computer: roleOf("computer-orchestrator", home, computer.orchestrator),
    projects: (file.project_order ?? enabledIds(projects)).map(projectOf),
    pollSeconds: runtime.poll_seconds ?? 30,
    hopTimeoutSeconds: runtime.hop_timeout_seconds ?? 600,
    socket: pathOf(file.transport?.broker_socket ?? DEFAULT_SOCKET),
    stateDir: pathOf(runtime.broker_state_dir ?? DEFAULT_STATE_DIR),
    paths: {
      dags: pathOf(binding.dags_dir ?? "~/.config/dagu/dags"),
      dotfiles: pathOf(binding.dotfiles_dir ?? "~/.dotfiles"),
      hosts: pathOf(binding.hosts_dir ?? join(idea, "private-config/computers")),
      idea,
      identity: pathOf(binding.identity_file ?? "~/.config/dotfiles/computer-id"),
      state: pathOf(runtime.execution_state_dir ?? "~/.local/state/workspace-orchestrator"),
      workspace: home,
    },
  };
}

function roleOf(name: string, cwd: string, { kind, args = [], launcher }: LaunchSettings): Role {
  return { name, kind, cwd, args, launcher };
}
