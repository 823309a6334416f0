import { basename, relative } from "node:path";
import { resolvePath } from "../../config/environment.js";
import { HOST_CONFIG_FLAGS } from "../../config/restrictions.js";
import type { ResolvedAgent } from "../../config/types.js";
import type { JobStarted } from "../../events/job.js";
import { isWithin } from "../../projections/workspace.js";
import type { InvocationRequest } from "../agents/program.js";
import { findProgram } from "../processes/find-program.js";
import { realDirectory } from "../transcripts/location.js";
import { keepEngineEnvironment } from "./engine.js";

export interface Containment {
  jobId: string;
  /** herdbook's own variables for the job. */
  variables: Record<string, string | undefined>;
  /** The state directory and files of secrets, which a workspace may have in it and which the job must not see. */
  hidden: string[];
}

// The layout is that of herdctl's image.
const WORKSPACE = "/workspace";
const HOME = "/home/claude";

/** Of this machine's environment, a container gets only what its program needs to reach its model. */
const MODEL_VARIABLES = {
  claude: /^(?:ANTHROPIC_\w+|CLAUDE_CODE_(?:OAUTH_TOKEN|USE_\w+))$/,
  codex: /^(?:OPENAI|CODEX)_API_KEY$|^OPENAI_BASE_URL$/,
};

export const NO_ENGINE =
  "docker.enabled is set, and neither `docker` nor `podman` is on PATH. It will not use the host instead";

export function findEngine({ PATH }: NodeJS.ProcessEnv): string | undefined {
  return findProgram("docker", PATH) ?? findProgram("podman", PATH);
}

/** The engine's command that runs `argv` in a new container. It is kept when it ends, so that its status can still be asked for. */
export function contain(
  argv: string[],
  request: InvocationRequest,
  containment: Containment,
): { argv: string[]; container: JobStarted["container"]; env: NodeJS.ProcessEnv } | { obstacle: string } {
  const { agent, env, folder, disk } = request;
  const { docker = {} } = agent;
  const engine = findEngine(env);
  if (!engine) return { obstacle: NO_ENGINE };
  const name = `herdbook-${containment.jobId}`;
  const mounts = mountsOf(request, containment);

  // Anyone on the machine can read a command line. A file cannot hold a line break, so such a value goes by its name alone.
  const variables = Object.entries({ ...modelVariables(agent, env), ...docker.env, ...containment.variables }).filter(
    ([, value]) => value !== undefined,
  );
  const multiline = variables.filter(([, value]) => /[\r\n]/.test(String(value)));
  const lines = variables.filter((entry) => !multiline.includes(entry)).map(([key, value]) => `${key}=${value}\n`);
  disk.writeFile(folder.input("env"), lines.join(""));
  keepEngineEnvironment(disk, folder, env);

  const memory = docker.memory ?? "2g";
  const options: [string, unknown][] = Object.entries({
    name,
    label: [
      `herdbook.job=${containment.jobId}`,
      ...Object.entries(docker.labels ?? {}).map((entry) => entry.join("=")),
    ],
    "cap-drop": "ALL",
    "security-opt": "no-new-privileges",
    user: docker.user ?? `${process.getuid?.()}:${process.getgid?.()}`,
    // Without it, rootless Podman gives the workspace's files to a user that is not the job's.
    userns: basename(realDirectory(engine)) === "podman" && process.getuid?.() && !docker.user ? "keep-id" : undefined,
    network: docker.network ?? "bridge",
    memory,
    "memory-swap": memory,
    "cpu-shares": docker.cpu_shares,
    "cpu-period": docker.cpu_period,
    "cpu-quota": docker.cpu_quota,
    "pids-limit": docker.pids_limit,
    publish: docker.ports,
    workdir: WORKSPACE,
    "env-file": folder.input("env"),
    cidfile: folder.input("container-id"),
    env: multiline.map(([key]) => key),
    ...mounts,
  });
  for (const [key, value] of Object.entries(docker.host_config ?? {}))
    options.push([HOST_CONFIG_FLAGS.get(key) ?? key, value]);
  const flags = options.flatMap(([flag, values]) => [values ?? []].flat().map((value) => `--${flag}=${value}`));
  return {
    argv: [engine, "run", "--interactive", "--init", ...flags, docker.image ?? "herdctl/runtime:latest", ...argv],
    container: { engine, name },
    env: { ...env, ...Object.fromEntries(multiline) },
  };
}

function modelVariables({ runtime }: ResolvedAgent, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  if (runtime === "command") return {};
  const wanted = MODEL_VARIABLES[runtime === "codex" ? runtime : "claude"];
  return { HOME, ...Object.fromEntries(Object.entries(env).filter(([name]) => wanted.test(name))) };
}

function mountsOf({ agent, cwd, env, folder, disk, containerTranscripts }: InvocationRequest, { hidden }: Containment) {
  const { docker = {}, runtime, plugins = [] } = agent;
  const workspace = realDirectory(cwd);
  const mount = [bind(workspace, WORKSPACE, docker.workspace_mode === "ro")];
  const tmpfs = [...(docker.tmpfs ?? [])];
  for (const path of hidden.filter((given) => disk.stat(given)).map(realDirectory)) {
    if (path === workspace || !isWithin(path, workspace)) continue;
    const inside = `${WORKSPACE}/${relative(workspace, path)}`;
    if (disk.stat(path)?.isDirectory) tmpfs.push(inside);
    else mount.push(bind("/dev/null", inside, true));
  }
  if (runtime !== "command" && containerTranscripts) {
    disk.makeDirectory(containerTranscripts);
    if (runtime === "codex") tmpfs.push(`${HOME}/.codex:exec,mode=1777`);
    const inside = runtime === "codex" ? ".codex/sessions" : ".claude/projects/-workspace";
    mount.push(bind(containerTranscripts, `${HOME}/${inside}`, false));
    // At their own paths, which the program's arguments name.
    const named = [...folder.inputs(), ...plugins.map(({ path }) => path).filter((path) => disk.stat(path))];
    mount.push(...named.map((path) => bind(path, path, true)));
  }
  const volume = docker.volumes?.map((entry) => entry.replace(/^[.~][^:]*/, (path) => resolvePath(cwd, path, env)));
  return { mount, tmpfs, volume };
}

/** `--mount` is read as one line of CSV, and unlike `--volume` it can name a path with a colon in it. */
function bind(source: string, target: string, isReadOnly: boolean): string {
  const fields = ["type=bind", `source=${source}`, `target=${target}`, ...(isReadOnly ? ["readonly"] : [])];
  return fields.map((field) => (/[",\n]/.test(field) ? `"${field.replaceAll('"', '""')}"` : field)).join();
}
