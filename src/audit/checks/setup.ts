import { findProgram } from "../../adapters/processes/find-program.js";
import { shellLine } from "../../adapters/shell.js";
import type { Adoption } from "../../commands/registry.js";
import { agentRolesOf } from "../../commands/registry.js";
import type { Environment } from "../../config/home.js";
import { tokenVariablesOf } from "../../config/tokens.js";
import type { LoadedFleet, ResolvedAgent, ResolvedConfig } from "../../config/types.js";
import { checkLocations } from "../../dispatch/settings/locations.js";
import { RegistryFile } from "../../dispatch/settings/registry-file.js";
import { ConfigurationError, describeProblem } from "../../errors/config.js";
import { findEngine, NO_ENGINE } from "../../runtimes/containers/engine.js";
import { PROGRAMS } from "../../runtimes/programs.js";
import { bestEffort } from "../../store/cache-file.js";
import type { Disk } from "../../store/disk.js";
import { type Check, checkOf, type Finding } from "./check.js";
import { pinsCheck } from "./pins.js";

export interface Setup {
  disk: Disk;
  env: Environment;
  /** Absent where there is no fleet. */
  loadFleet?(): Promise<LoadedFleet>;
  /** Absent where nothing has been dispatched. */
  adopted?: Adoption;
  /** Present if the files differ from what the supervisor runs. */
  edits?: Finding;
}

/** What the checks of one config file found. It has a `path` only if it loaded. */
interface FileFindings {
  path?: string;
  config: Finding[];
  programs: Finding[];
}

const FLEET_FIX = "Edit the file, then: herdbook config validate";
const REGISTRY_FIX = "Edit the file, then: herdr-dispatch check";

/** Whether the config files load, and the programs and folders that they name are there. Nothing is run. */
export async function setupChecks(setup: Setup): Promise<Check[]> {
  const { loadFleet, adopted, edits } = setup;
  const files = [
    loadFleet &&
      (await loadFleet()
        .then((loaded) => fleetFindings(setup, loaded))
        .catch(unloadable(FLEET_FIX))),
    adopted && (await registryFindings(setup, adopted).catch(unloadable(REGISTRY_FIX))),
  ].filter((file) => file !== undefined);
  const paths = files.flatMap(({ path }) => path ?? []);
  const config = [...files.flatMap((file) => file.config), ...(edits ? [{ ...edits, isWarning: true }] : [])];
  const programs = [...files.flatMap((file) => file.programs), ...herdrFindings(setup)];
  return [
    checkOf(
      "config",
      config,
      paths.length > 0
        ? `valid: ${paths.join(", ")}`
        : "no herdctl.yaml is in or above this folder, so no fleet was checked",
    ),
    checkOf("programs", programs, "all found"),
    pinsCheck({ disk: setup.disk, env: setup.env, dagsFolder: adopted?.registry.paths.dags }),
  ];
}

function unloadable(fix: string): (error: unknown) => FileFindings {
  return (error) => {
    if (error instanceof ConfigurationError) return { config: [{ detail: error.message, fix }], programs: [] };
    throw error;
  };
}

function fleetFindings({ disk, env }: Setup, { config, dotenv }: LoadedFleet): FileFindings {
  const agents = config.agents.filter(({ runs_on }) => !runs_on);
  const jobEnv = { ...dotenv, ...env };
  return {
    path: config.configPath,
    config: [
      ...agents.flatMap((agent) => directoryFindings(disk, agent)),
      ...config.warnings.map((warning) => ({ detail: describeProblem(warning), fix: FLEET_FIX, isWarning: true })),
      ...tokenFindings(config, jobEnv),
    ],
    programs: programFindings(agents, jobEnv),
  };
}

async function registryFindings({ env }: Setup, { registry, source: path, digest }: Adoption): Promise<FileFindings> {
  const written = await new RegistryFile({ home: registry.paths.workspace, configPath: path }, env).read();
  checkLocations(written, env);
  const changed = { detail: `${path} has changed since it was adopted`, fix: "herdr-dispatch start", isWarning: true };
  return { path, config: written.adoption.digest === digest ? [] : [changed], programs: [] };
}

function herdrFindings({ adopted, env }: Setup): Finding[] {
  if (!adopted || agentRolesOf(adopted.registry).length === 0 || findProgram("herdr", env.PATH)) return [];
  const detail = "`herdr` is not on PATH, and dispatch roles run in it";
  return [{ detail, fix: "Install Herdr, then: herdr-dispatch check --live", isWarning: true }];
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
  const checkEngine = () => (findEngine(env) ? undefined : { fault: NO_ENGINE, fix: "Install Docker or Podman" });
  return agents.flatMap((agent) => {
    const missing = agent.docker?.enabled ? checkEngine() : PROGRAMS[agent.runtime].checkInstalled(agent, env);
    return missing ? [{ detail: `${agent.qualifiedName}: ${missing.fault}`, fix: missing.fix }] : [];
  });
}
