import { join } from "node:path";
import { runningBuild } from "../adapters/program/running-build.js";
import { type ConfigCache, loadCached } from "../config/cache.js";
import { changedFiles, type Digests } from "../config/digests.js";
import { findConfig } from "../config/discover.js";
import type { Environment } from "../config/home.js";
import type { LoadedFleet } from "../config/types.js";
import { withAgents } from "../config/with-agents.js";
import { ConfigurationError } from "../errors/config.js";
import { listSome } from "../errors/list-some.js";
import { isSameProcess } from "../events/process-identity.js";
import type { Supervisor } from "../projections/fleet-state.js";
import { bestEffort } from "../store/cache-file.js";
import { readJsonFile, writeJsonFile } from "../store/json-file.js";
import { type FleetStore, RUNNING_CONFIG } from "./fleet-store.js";
import { isOtherConfig, livingSupervisor } from "./outline.js";

// The ledger must hold no commands or secrets, so a supervisor keeps the YAML that it has loaded in a private file.
// Other processes start their jobs from that file. For `.env`, it holds only a digest.

interface RunningConfig {
  /** A file that an earlier supervisor left does not count. */
  supervisor: Pick<Supervisor, "process" | "since">;
  configPath: string;
  digests: Digests;
  texts: [path: string, text: string][];
}

/** The running fleet's config files as they are now. */
export interface ConfigOnDisk {
  edits(): ReturnType<typeof unloadedEdits>;
  /** Returns undefined if the files do not load. */
  agents(): Promise<LoadedFleet["agents"] | undefined>;
}

/** The supervisor calls this before it acknowledges a start or a reload. */
export function saveRunningConfig(store: FleetStore, { config, digests, sources }: LoadedFleet): void {
  const { process, since } = store.ledger.read().supervisor ?? {};
  if (!process || !since || !isSameProcess(process, store.host.processes.self)) return;
  const running: RunningConfig = {
    supervisor: { process, since },
    configPath: config.configPath,
    digests,
    texts: [...sources],
  };
  writeJsonFile(store.host.disk, join(store.stateDir, RUNNING_CONFIG), running);
}

/** Loads the config from its files as they are now. `path` is passed to `findConfig`. */
export async function loadConfigFiles(
  store: FleetStore,
  path: string | undefined,
  env: Environment,
): Promise<LoadedFleet> {
  return loadCached(cacheOf(store), findConfig(path), env);
}

/**
 * The config that jobs start from: the supervisor's, plus any agents that exist only in the files.
 * If no supervisor is alive, or it runs another config, only the files are used.
 */
export async function loadConfigInUse(
  store: FleetStore,
  path: string | undefined,
  env: Environment,
): Promise<LoadedFleet> {
  // The ledger is not read after the supervisor's file, so a `Fleet` detects every later reload.
  const cache = cacheOf(store);
  const loadFiles = async () => loadCached(cache, findConfig(path), env);
  const running = readRunningConfig(store);
  if (!running) return loadFiles();
  // The config file that the supervisor loaded may have been deleted.
  const configPath = path === running.configPath ? path : findConfig(path);
  if (isOtherConfig(store, running.configPath, configPath)) return loadFiles();

  const files = await loadFiles().catch(onlyConfigErrors);
  if (
    files?.sources.size === running.texts.length &&
    running.texts.every(([file, text]) => files.sources.get(file) === text)
  )
    return files;
  const loaded = await loadCached(cache, running.configPath, env, new Map(running.texts)).catch((error) => {
    if (!(error instanceof ConfigurationError)) throw error;
    const { validationErrors, message } = error;
    const context = "The config that the fleet runs does not load here. `herdbook reload` makes it run the files.";
    throw new ConfigurationError(`${context} ${message}`, { validationErrors, configPath, cause: error });
  });
  const added = [...(files?.agents ?? [])].filter(([name]) => !loaded.agents.has(name));
  if (added.length === 0) return loaded;
  return withAgents(loaded, (agents) => {
    for (const [name, agent] of added) agents.set(name, agent);
  });
}

/** What to tell a user whose files differ from those that the supervisor has loaded. It parses none of them. */
export function unloadedEdits(store: FleetStore): { detail: string; fix: string } | undefined {
  const files = changedFiles(readRunningConfig(store)?.digests ?? []);
  if (files.length === 0) return undefined;
  const detail = `${listSome(files)} ${files.length > 1 ? "have" : "has"} changed since the running fleet loaded its config`;
  return { detail, fix: "herdbook reload" };
}

export function configOnDisk(store: FleetStore, env: Environment): ConfigOnDisk {
  return {
    edits: () => unloadedEdits(store),
    async agents() {
      const path = store.ledger.read().config?.configPath;
      return (await loadConfigFiles(store, path, env).catch(onlyConfigErrors))?.agents;
    },
  };
}

function readRunningConfig(store: FleetStore): RunningConfig | undefined {
  const state = store.stateIfReadable();
  const supervisor = state && livingSupervisor(store, state);
  if (!supervisor) return undefined;
  const running = readJsonFile<RunningConfig>(store.host.disk, join(store.stateDir, RUNNING_CONFIG))?.value;
  const isCurrent =
    running?.supervisor.since === supervisor.since && isSameProcess(running.supervisor.process, supervisor.process);
  return isCurrent ? running : undefined;
}

function cacheOf(store: FleetStore): ConfigCache {
  // A state directory that has vanished must not be made again.
  const isReadable = bestEffort(() => store.stateIfReadable()) !== undefined;
  return {
    disk: store.host.disk,
    folder: join(store.stateDir, "cache", "config"),
    build: runningBuild().id,
    prepare: () => isReadable && store.tryToPrepare(),
  };
}

function onlyConfigErrors(error: unknown): undefined {
  if (!(error instanceof ConfigurationError)) throw error;
}
