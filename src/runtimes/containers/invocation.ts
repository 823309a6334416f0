import { basename } from "node:path";
import { realDirectory } from "../../adapters/real-directory.js";
import { HOST_CONFIG_FLAGS } from "../../config/restrictions.js";
import type { JobStarted } from "../../events/job.js";
import type { InvocationRequest } from "../program.js";
import { PROGRAMS } from "../programs.js";
import { findEngine, keepEngineEnvironment, NO_ENGINE } from "./engine.js";
import { mountsOf, WORKSPACE } from "./mounts.js";
import { CONTAINER_HOME, type ContainedProgram, type ContainerNeeds } from "./needs.js";

interface ContainerJob {
  jobId: string;
  /** herdbook's own variables for the job. */
  variables: Record<string, string | undefined>;
  /** The state directory and files of secrets, which must be covered if a mount contains them. */
  hidden: string[];
}

/** The engine's command that runs `argv` in a new container. The container is not removed on exit, so its status can be read later. */
export function contain(
  argv: string[],
  request: InvocationRequest,
  job: ContainerJob,
): { argv: string[]; container: JobStarted["container"]; env: NodeJS.ProcessEnv } | { obstacle: string } {
  const { agent, env, folder, disk } = request;
  const { docker = {} } = agent;
  const engine = findEngine(env);
  if (!engine) return { obstacle: NO_ENGINE };
  const name = `herdbook-${job.jobId}`;
  const needs = PROGRAMS[agent.runtime].container;
  const given = { argv, variables: { ...modelVariables(needs, env), ...docker.env, ...job.variables } };
  const program: ContainedProgram = needs?.adapt?.(given, agent) ?? given;
  const mounts = mountsOf(request, needs, job.hidden, program.isReadOnly || docker.workspace_mode === "ro");
  if ("obstacle" in mounts) return mounts;

  // Values go in a file, since command lines are public. It cannot hold line breaks, so those values go by name only.
  const variables = Object.entries(program.variables).filter(([, value]) => value !== undefined);
  const multiline = variables.filter(([, value]) => /[\r\n]/.test(String(value)));
  const lines = variables.filter((entry) => !multiline.includes(entry)).map(([key, value]) => `${key}=${value}\n`);
  disk.writeFile(folder.input("env"), lines.join(""));
  keepEngineEnvironment(disk, folder, env);

  const memory = docker.memory ?? "2g";
  const options: [string, unknown][] = Object.entries({
    name,
    label: [`herdbook.job=${job.jobId}`, ...Object.entries(docker.labels ?? {}).map((entry) => entry.join("="))],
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
    argv: [
      engine,
      "run",
      "--interactive",
      "--init",
      ...flags,
      docker.image ?? "herdctl/runtime:latest",
      ...program.argv,
    ],
    container: { engine, name },
    env: { ...env, ...Object.fromEntries(multiline.map(([key, value]) => [key, String(value)])) },
  };
}

function modelVariables(needs: ContainerNeeds | undefined, env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  if (!needs) return {};
  const wanted = Object.entries(env).filter(([name]) => needs.variables.test(name));
  return { HOME: CONTAINER_HOME, ...Object.fromEntries(wanted) };
}
