import { findClaude } from "../../adapters/agents/claude-binary.js";
import { findEngine, NO_ENGINE } from "../../adapters/containers/invocation.js";
import { findProgram, programFault } from "../../adapters/processes/find-program.js";
import { shellLine } from "../../adapters/shell.js";
import { agentRolesOf } from "../../commands/registry.js";
import type { Environment } from "../../config/environment.js";
import { tokenVariablesOf } from "../../config/tokens.js";
import type { LoadedFleet, ResolvedAgent, ResolvedConfig } from "../../config/types.js";
import { checkLocations } from "../../dispatch/settings/locations.js";
import { RegistryFile } from "../../dispatch/settings/registry-file.js";
import { ConfigurationError, describeProblem } from "../../errors/config.js";
import type { DispatchEventOf } from "../../events/dispatch.js";
import { bestEffort } from "../../store/cache-file.js";
import type { Disk } from "../../store/disk.js";
import { type Check, checkOf, type Finding } from "./check.js";

export interface Setup {
  disk: Disk;
  env: Environment;
  /** Absent where there is no fleet. */
  loadFleet?(): Promise<LoadedFleet>;
  /** Absent where nothing has been dispatched. */
  adopted?: DispatchEventOf<"registry.adopted">;
}

/** Whether the config files load, and the programs and folders that they name are there. Nothing is run. */
export async function setupChecks({ disk, env, loadFleet, adopted }: Setup): Promise<Check[]> {
  const [config, programs]: [Finding[], Finding[]] = [[], []];
  const loadedFiles: string[] = [];
  const attempt = (fix: string, work: () => Promise<string>) =>
    work().then(
      (path) => loadedFiles.push(path),
      (error) =>
        error instanceof ConfigurationError ? config.push({ detail: error.message, fix }) : Promise.reject(error),
    );

  if (loadFleet) {
    await attempt("Edit the file, then: herdbook config validate", async () => {
      const loaded = await loadFleet();
      const { warnings, configPath } = loaded.config;
      const agents = loaded.config.agents.filter(({ runs_on }) => !runs_on);
      config.push(...agents.flatMap((agent) => directoryFindings(disk, agent)));
      config.push(
        ...warnings.map((warning) => ({
          detail: describeProblem(warning),
          fix: "Edit the file, then: herdbook config validate",
          isWarning: true,
        })),
      );
      const jobEnv = { ...loaded.dotenv, ...env };
      config.push(...tokenFindings(loaded.config, jobEnv));
      programs.push(...programFindings(agents, jobEnv));
      return configPath;
    });
  }
  if (adopted) {
    const { registry, source: configPath, digest } = adopted;
    await attempt("Edit the file, then: herdr-dispatch check", async () => {
      const written = await new RegistryFile(disk, { home: registry.paths.workspace, configPath }, env).read();
      checkLocations(written, env);
      const detail = `${configPath} has changed since it was adopted`;
      if (written.adoption.digest !== digest) config.push({ detail, fix: "herdr-dispatch start", isWarning: true });
      return configPath;
    });
    if (agentRolesOf(registry).length > 0 && !findProgram("herdr", env.PATH)) {
      programs.push({
        detail: "`herdr` is not on PATH, and dispatch roles run in it",
        fix: "Install Herdr, then: herdr-dispatch check --live",
        isWarning: true,
      });
    }
  }
  return [
    checkOf("config", config, loadedFiles.length > 0 ? `valid: ${loadedFiles.join(", ")}` : "none here"),
    checkOf("programs", programs, "all found"),
  ];
}

function directoryFindings(disk: Disk, { qualifiedName, working_directory: path }: ResolvedAgent): Finding[] {
  if (path === undefined || bestEffort(() => disk.stat(path))?.isDirectory) return [];
  return [
    {
      detail: `${qualifiedName}: its working directory ${path} is not a folder`,
      fix: shellLine(["mkdir", "-p", path]),
    },
  ];
}

function tokenFindings(config: ResolvedConfig, env: Environment): Finding[] {
  return tokenVariablesOf(config)
    .filter(([, name]) => !env[name]?.trim())
    .map(([user, name]) => ({ detail: `${user}: ${name} is not set`, fix: `Set ${name} in ${config.configDir}/.env` }));
}

function programFindings(agents: ResolvedAgent[], env: Environment): Finding[] {
  return agents.flatMap(
    ({ qualifiedName, runtime, command: [program = ""] = [], working_directory: cwd = ".", docker }) => {
      const finding = (fault: string | undefined, fix: string) =>
        fault ? [{ detail: `${qualifiedName}: ${fault}`, fix }] : [];
      if (docker?.enabled) return finding(findEngine(env) ? undefined : NO_ENGINE, "Install Docker or Podman");
      if (runtime === "command")
        return finding(
          programFault(program, cwd, env.PATH),
          program.includes("/") ? shellLine(["chmod", "+x", program]) : `Install ${program}, or add its folder to PATH`,
        );
      if (runtime === "codex") return finding(programFault("codex", cwd, env.PATH), "npm install -g @openai/codex");
      return finding(
        findClaude(runtime, env) ? undefined : "its program, claude, is not on PATH",
        "npm install -g @anthropic-ai/claude-code",
      );
    },
  );
}
