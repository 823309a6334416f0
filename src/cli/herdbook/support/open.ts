import { defaultStateDir, findConfig } from "../../../config/discover.js";
import type { LoadedFleet } from "../../../config/types.js";
import { FleetManagerError } from "../../../errors/base.js";
import { ConfigurationError, describeProblem } from "../../../errors/config.js";
import { FleetManagerStateDirError } from "../../../errors/fleet.js";
import { takeInHerdctl } from "../../../migration/take-in.js";
import { FleetStore } from "../../../state/fleet-store.js";
import { openFleetStore } from "../../../state/identity/open.js";
import { bestEffort } from "../../../store/cache-file.js";
import { colors, note, plain } from "../../shared/terminal.js";
import { world } from "../../shared/world.js";

export interface FleetOptions {
  config?: string;
  state?: string;
  json?: boolean;
  at?: string;
}

/** Locates the config without reading it, so that an invalid config never blocks access to a running fleet. */
export async function findStore(options: FleetOptions, command: string, creates = false): Promise<FleetStore> {
  const { host, env, fixture } = world;
  const caller = `herdbook ${command}`;
  if (fixture) return new FleetStore(host, fixture.places.fleet ?? notRecorded("fleet"), caller);
  const store = await openFleetStore(host, options.state ?? defaultStateDir(findConfig(options.config)), env, caller);
  const isUnknown = () =>
    ![store.stateDir, store.recordFolder].some((path) => path && bestEffort(() => host.disk.stat(path)));
  if (options.state !== undefined && !creates && isUnknown())
    throw new FleetManagerStateDirError(store.location, "it does not exist");
  return store;
}

/** Opens the store and imports any herdctl state. With `--at`, opens the store as of that moment instead. */
export async function openStore(options: FleetOptions, command: string, { creates = false } = {}): Promise<FleetStore> {
  const store = await findStore(options, command, creates && options.at === undefined);
  if (options.at !== undefined) {
    const { enterPast } = await import("../../shared/past.js");
    return enterPast("fleet", options.at, options.json, (host) => new FleetStore(host, store, command));
  }
  if (world.fixture) return store;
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

/** Loads the config files from disk, with no cache read or written. */
export async function loadConfig(options: FleetOptions, store: FleetStore): Promise<LoadedFleet> {
  if (world.fixture) notRecorded("config that loads");
  const { loadFleet } = await import("../../../config/load.js");
  return loadFleet(configPathOf(options, store));
}

/** The config that jobs start from: the running supervisor's if there is one, and otherwise the files. */
export async function configInUse(options: FleetOptions, store: FleetStore): Promise<LoadedFleet> {
  if (world.fixture) notRecorded("config that loads");
  const { loadConfigInUse } = await import("../../../state/running-config.js");
  return loadConfigInUse(store, configPathOf(options, store), process.env);
}

export function notRecorded(what: string): never {
  throw new FleetManagerError(`The fixture has no ${what}.`, { code: "FIXTURE_ERROR" });
}

export function warn(message: string): void {
  note(`${colors.stderr.yellow("warning:")} ${plain(message)}`);
}

export function warnOfConfig({ config }: { config: Pick<LoadedFleet["config"], "warnings"> }): void {
  for (const warning of config.warnings) warn(describeProblem(warning));
}
