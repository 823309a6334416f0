import { realpathSync, statSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { ConfigurationError } from "../../errors/config.js";
import { resolvePath } from "../environment.js";
import type { Environment } from "../home.js";

export const DEFAULT_STATE_DIR = "~/.config/herdr-dispatchd";
export const DEFAULT_SOCKET = `${DEFAULT_STATE_DIR}/dispatch.sock`;

/** Which computer a command is for. */
export interface RegistrySource {
  home: string;
  configPath: string;
}

export function registrySource(config: string | undefined, env: Environment): RegistrySource {
  const given = env.HERDR_COMPUTER_HOME ?? "~/Work";
  if (!isAbsolute(given) && !/^~(?:\/|$)/.test(given)) {
    throw new ConfigurationError(
      `HERDR_COMPUTER_HOME must be an absolute path, but is "${given}". Unset, it means ~/Work.`,
    );
  }
  const path = resolvePath("/", given, env);
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
    throw new ConfigurationError(`The Computer home ${path} is not a folder. Create it, or set HERDR_COMPUTER_HOME.`);
  }
  const home = realpathSync.native(path);
  const configPath = config === undefined ? join(home, "projects.yaml") : resolvePath(".", config, env);
  if (configPath.endsWith(".toml"))
    throw new ConfigurationError(`${configPath}: the registry is YAML, and TOML is not read.`);
  return { home, configPath };
}
