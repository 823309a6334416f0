import { systemHost } from "../adapters/host.js";
import { defaultStateDir, findConfig } from "../config/discover.js";
import type { LoadedFleet } from "../config/types.js";
import { ConfigurationError, describeProblem } from "../errors/config.js";
import { FleetManagerStateDirError } from "../errors/fleet.js";
import { matchAgent, requireAgent } from "../fleet/agent-names.js";
import { FleetStore } from "../fleet/store.js";
import { takeInHerdctl } from "../fleet/switching/take-in.js";
import { bestEffort } from "../store/cache-file.js";
import { colors, note, plain } from "./terminal.js";

export interface FleetOptions {
  config?: string;
  state?: string;
  json?: boolean;
}

/** The config is found but not read, so a mistake in it never keeps anyone from a running fleet. */
export async function openStore(options: FleetOptions, command: string, { creates = false } = {}): Promise<FleetStore> {
  const stateDir = options.state ?? defaultStateDir(findConfig(options.config));
  const store = new FleetStore(systemHost, stateDir, `herdbook ${command}`);
  const found = bestEffort(() => systemHost.disk.stat(store.stateDir));
  if (found ? !found.isDirectory : options.state !== undefined && !creates) {
    throw new FleetManagerStateDirError(store.stateDir, found ? "it is not a folder" : "it does not exist");
  }
  try {
    const tell = (message: string) => note(plain(message));
    await takeInHerdctl(store, {
      configPath: () => findConfig(configPathOf(options, store)),
      config: () => loadConfig(options, store),
      env: process.env,
      tell,
    });
  } catch (error) {
    if (!(error instanceof ConfigurationError)) throw error;
    if (!creates) warn("herdctl's state cannot be taken in until the config loads: see `herdbook config validate`.");
  }
  return store;
}

/** With `--state` alone, the config is the one that the state directory belongs to. */
export function configPathOf(options: FleetOptions, store: FleetStore): string | undefined {
  return options.config ?? (options.state === undefined ? undefined : store.ledger.read().config?.configPath);
}

export async function loadConfig(options: FleetOptions, store: FleetStore): Promise<LoadedFleet> {
  const { loadFleet } = await import("../config/load.js");
  return loadFleet(configPathOf(options, store));
}

/** The qualified name of an agent that the ledger or the config knows. */
export async function knownAgent(options: FleetOptions, store: FleetStore, name?: string): Promise<string | undefined> {
  if (name === undefined) return undefined;
  return (
    matchAgent(store.ledger.read().agents, name) ?? requireAgent((await loadConfig(options, store)).agents, name)[0]
  );
}

export function warn(message: string): void {
  note(`${colors.stderr.yellow("warning:")} ${plain(message)}`);
}

export function warnOfConfig({ config }: LoadedFleet): void {
  for (const warning of config.warnings) warn(describeProblem(warning));
}
