import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { ConfigurationError } from "../errors/config.js";

const CONFIG_NAMES = ["herdctl.yaml", "herdctl.yml"];

/** The config file that a path names: the file itself, or the nearest one in or above a directory. */
export function findConfig(path = "."): string {
  const start = resolve(path);
  const kind = kindOf(start);
  if (kind === "file") return start;
  if (!kind) throw new ConfigurationError(`The config ${start} does not exist.`, { configPath: start });
  for (let directory = start; ; directory = dirname(directory)) {
    const found = configIn(directory);
    if (found) return found;
    if (directory === dirname(directory)) break;
  }
  throw new ConfigurationError(
    `No herdctl.yaml was found in ${start} or any folder above it. \`herdbook init\` makes one, and --config names one elsewhere.`,
    { configPath: start },
  );
}

export function configIn(directory: string): string | undefined {
  return CONFIG_NAMES.map((name) => join(directory, name)).find((file) => kindOf(file) === "file");
}

export function defaultStateDir(configFile: string): string {
  return join(dirname(configFile), ".herdctl");
}

function kindOf(path: string): "file" | "directory" | undefined {
  try {
    const stats = statSync(path, { throwIfNoEntry: false });
    return stats && (stats.isDirectory() ? "directory" : "file");
  } catch (cause) {
    throw new ConfigurationError(`The config cannot be looked for: ${(cause as Error).message}`, { cause });
  }
}
