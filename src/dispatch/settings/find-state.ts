import { resolvePath } from "../../config/environment.js";
import { DEFAULT_STATE_DIR, registrySource } from "../../config/projects/source.js";
import { ConfigurationError } from "../../errors/config.js";
import type { Disk } from "../../store/disk.js";
import { newestPinned, Pins } from "./pins.js";
import { RegistryFile } from "./registry-file.js";

/** The dispatch ledger's folder, for a command that was not told of a registry: this home's, or else the last in use. */
export async function findDispatchState(disk: Disk, env: NodeJS.ProcessEnv): Promise<string> {
  return (await stateOfHome(disk, env)) ?? newestPinned(disk, env) ?? resolvePath("/", DEFAULT_STATE_DIR, env);
}

async function stateOfHome(disk: Disk, env: NodeJS.ProcessEnv): Promise<string | undefined> {
  try {
    const source = registrySource(undefined, env);
    const pinned = new Pins(disk, env, source).lastUsed();
    if (pinned || !disk.stat(source.configPath)) return pinned;
    return (await new RegistryFile(source, env).read()).adoption.registry.stateDir;
  } catch (error) {
    if (error instanceof ConfigurationError) return undefined;
    throw error;
  }
}
