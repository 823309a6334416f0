import { join } from "node:path";
import { canonicalPath } from "../adapters/workspaces.js";
import { defaultStateDir } from "../config/discover.js";
import { resolvePath } from "../config/environment.js";
import { type Environment, herdbookHome } from "../config/home.js";
import { isDistinctive, isOrdinary, ownTokenVariables, variablesWhere } from "../config/secrets.js";
import { clusterSecretVariable, WEB_TOKEN_VARIABLE, webhookSecretVariable } from "../config/tokens.js";
import type { ResolvedAgent, ResolvedConfig } from "../config/types.js";
import { isWithin } from "../projections/workspace.js";
import type { FileAccess } from "../runtimes/program.js";
import { PROGRAMS } from "../runtimes/programs.js";
import { type FleetStore, privateEntries } from "../state/fleet-store.js";
import { recordsFolder } from "../state/identity/records.js";
import { bestEffort } from "../store/cache-file.js";

// The variables and files that are hidden from an agent, in a job, a live chat or a session resumed by hand.

/** A shorter token could match part of another variable's value, or the whole of a setting's value, by chance. */
const SHORTEST_EMBEDDED_TOKEN = 16;

/** The environment of any program that a job runs, its shell hooks included. */
export function withoutFleetLogins(env: Environment, { fleet }: ResolvedConfig): NodeJS.ProcessEnv {
  // With any of these, a job could start others.
  const logins = [clusterSecretVariable(fleet.cluster), webhookSecretVariable(fleet), WEB_TOKEN_VARIABLE];
  // CLAUDECODE says "you are inside Claude Code", which is untrue of a job even when an agent started the fleet.
  return without(env, [...logins, "CLAUDECODE"]);
}

/**
 * The environment of the agent's own program. A model does not get the tokens of hooks and work sources, under any name.
 * On a worker, `moreVariables` are the token variables that its coordinator knows of.
 */
export async function agentEnvironment(
  env: Environment,
  config: ResolvedConfig,
  agent: ResolvedAgent,
  moreVariables: string[] = [],
): Promise<NodeJS.ProcessEnv> {
  const { loginVariables } = PROGRAMS[agent.runtime];
  const given = withoutFleetLogins(env, config);
  if (!loginVariables) return given;
  const passed = [...(agent.pass_env ?? []), ...(await loginVariables(env))];
  const names = [...ownTokenVariables(config, env), ...moreVariables].filter((name) => !passed.includes(name));
  const valuesOf = (list: string[]) => list.map((name) => env[name]?.trim() ?? "");
  const tokens = valuesOf(names).filter((token) => isDistinctive(token) && !valuesOf(passed).includes(token));
  const holdsToken = (name: string, value: string) =>
    tokens.some((token) =>
      token.length < SHORTEST_EMBEDDED_TOKEN ? value === token && !isOrdinary(name, value) : value.includes(token),
    );
  const copies = variablesWhere(env, (name, value) => !passed.includes(name) && holdsToken(name, value));
  return without(given, [...names, ...copies]);
}

/** The fleet's secrets and state, by their real paths, which cover every link to them. None lies within another. */
export function hiddenFiles(store: FleetStore, config: ResolvedConfig, env: Environment, cwd: string): FileAccess {
  const { credentials_file, tls } = config.fleet.cluster ?? {};
  const secretFiles = [".env", credentials_file, tls?.key_file]
    .flatMap((path) => (path ? resolvePath(config.configDir, path, env) : []))
    // A folder named `.env` is a Python environment.
    .filter((path) => !bestEffort(() => store.host.disk.stat(path))?.isDirectory);
  const holdsWorkspace = (path: string) => isWithin(canonicalPath(cwd), path);
  const stateFolders = [store.stateDir, defaultStateDir(config.configPath), recordsFolder(herdbookHome(env))]
    .map(canonicalPath)
    .flatMap((folder) =>
      holdsWorkspace(folder) ? privateEntries(store.host.disk, folder).map((name) => join(folder, name)) : folder,
    );
  const paths = [...new Set([...secretFiles.map(canonicalPath), ...stateFolders])];
  const hidden = paths.filter(
    (path) => !holdsWorkspace(path) && !paths.some((outer) => outer !== path && isWithin(path, outer)),
  );
  const dotenvFile = canonicalPath(join(config.configDir, ".env"));
  return { hidden, dotenvFile: bestEffort(() => store.host.disk.stat(dotenvFile))?.isFile ? dotenvFile : undefined };
}

function without(env: Environment, names: (string | undefined)[]): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !names.includes(name)));
}
