import { dirname, join } from "node:path";
import { networkVariablesOf } from "../adapters/network-variables.js";
import { installedProgram } from "../adapters/processes/own-program.js";
import { deploy, planServices, refuseUnmanaged, removeService } from "../adapters/services/deployment.js";
import type { Service } from "../adapters/services/units.js";
import type { Environment } from "../config/home.js";
import { loadFleet } from "../config/load.js";
import { tokenVariablesOf } from "../config/tokens.js";
import type { LoadedFleet } from "../config/types.js";
import { variableNames } from "../config/variable-names.js";
import { FleetManagerError } from "../errors/base.js";
import { ConfigurationError } from "../errors/config.js";
import type { FleetStore } from "../state/fleet-store.js";
import { checksum } from "../store/commit-line.js";
import { claimsDirectory } from "../workspaces/claims.js";

const MARKER = "Managed by herdbook service";
/** A service manager sets these itself. */
const GIVEN_VARIABLES = ["HOME", "USER", "LOGNAME", "SHELL"];
/** These are not secrets, and they decide which programs, ledgers and transcripts a job uses. */
const PINNED_VARIABLES = ["PATH", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "TZ"];
const LOGIN_VARIABLES = /^(?:ANTHROPIC_\w+|CLAUDE_CODE_(?:OAUTH_TOKEN|USE_\w+)|(?:OPENAI|CODEX)_API_KEY|DOCKER_HOST)$/;

interface ServiceOptions {
  isDryRun?: boolean;
  platform?: NodeJS.Platform;
  tell?(message: string): void;
  /** `stateDir` is the worker's `--state` directory, which contains its store. */
  worker?: { name: string; labels: string[]; slots: number; stateDir: string };
}

/** Has the user's service manager keep this fleet, or a worker of it, running. */
export async function installService(
  store: FleetStore,
  loaded: LoadedFleet,
  env: Environment,
  { isDryRun = false, platform = process.platform, worker, tell }: ServiceOptions = {},
) {
  const { configPath, configDir } = loaded.config;
  const pick = (names: string[]) => Object.fromEntries(names.flatMap((name) => (env[name] ? [[name, env[name]]] : [])));
  const pinned = { ...pick(PINNED_VARIABLES), HERDBOOK_HOME: dirname(claimsDirectory(env)) };
  const serviceEnv = { ...pick(GIVEN_VARIABLES), ...pinned, ...networkVariablesOf(env) };
  const advice = `A service does not get this shell's variables: put them in ${join(configDir, ".env")}.`;
  const asService = await loadFleet(configPath, serviceEnv, worker?.labels).catch((error) => {
    throw error instanceof ConfigurationError
      ? new FleetManagerError(`${error.message}\n${advice}`, { code: error.code, cause: error })
      : error;
  });
  const needed = [
    ...tokenVariablesOf(loaded.config).map(([, name]) => name),
    ...variableNames(loaded.sources.values()).filter((name) => !(name in serviceEnv)),
    ...Object.keys(env).filter((name) => LOGIN_VARIABLES.test(name)),
  ];
  const missing = [...new Set(needed)].filter((name) => env[name] && !asService.dotenv[name]);

  const service: Service = {
    name: nameOf(store),
    description: `herdbook ${worker ? `worker ${worker.name} of` : "fleet"} ${configPath}`,
    argv: [
      ...installedProgram("herdbook"),
      ...(worker
        ? ["worker", `--name=${worker.name}`, `--labels=${worker.labels.join()}`, `--slots=${worker.slots}`]
        : ["start"]),
      "--keep-jobs",
      "--config",
      configPath,
      "--state",
      worker?.stateDir ?? store.location,
    ],
    env: pinned,
    logFile: join(store.stateDir, "service.log"),
    folders: loaded.config.agents.flatMap(({ working_directory }) => working_directory ?? []),
    mayStop: true,
  };
  const plan = planServices([service], MARKER, env, platform);
  refuseUnmanaged(store.host.disk, plan, MARKER);
  if (!isDryRun) {
    store.prepare();
    if (plan.protectedFolders.length > 0)
      tell?.(
        `If macOS asks whether node may use ${plan.protectedFolders.join(", ")}, allow it: the service needs that.`,
      );
    deploy(store.host.disk, plan, env);
  }
  const warnings = missing.length > 0 ? [`It will not have ${missing.join(", ")}. ${advice}`] : [];
  return { name: service.name, files: plan.files, commands: plan.commands.map(({ argv }) => argv), warnings };
}

export function uninstallService(store: FleetStore, env: Environment, platform = process.platform): string | undefined {
  return removeService(store.host.disk, { name: nameOf(store) }, MARKER, env, platform);
}

/** A service is named after its state directory, which has one supervisor even if the fleet is renamed. */
function nameOf({ location }: FleetStore): string {
  return `herdbook-${checksum(location).slice(0, 8)}`;
}
