import { type Stats, statSync } from "node:fs";
import { join } from "node:path";
import type { FleetOutline } from "../commands/configure.js";
import type { AgentOutline } from "../events/outline.js";
import { bestEffort, loadJsonCache, storeJsonCache } from "../store/cache-file.js";
import { checksum } from "../store/commit-line.js";
import type { Disk } from "../store/disk.js";
import { fleetBudget } from "./policies.js";
import { readTextFile } from "./text-file.js";
import { hostTimeZone } from "./timing.js";
import type { LoadedFleet } from "./types.js";
import { variableNames } from "./variable-names.js";

/** Raised when the same files would give another outline. */
const CACHE_NAME = "outline-v6";
const COARSEST_FILE_TIME_MS = 2000;

interface Cached {
  outline: Omit<FleetOutline, "agents">;
  agents: [string, AgentOutline][];
  files: string[];
  /** Those that the files mention. */
  variables: string[];
  hasZone: boolean;
  digest: string;
}

export function outlineOf({ config, agents }: LoadedFleet): FleetOutline {
  const outlines = new Map(Array.from(agents, ([name, { outline }]) => [name, outline]));
  return {
    name: config.fleet.fleet?.name,
    configPath: config.configPath,
    budget: fleetBudget(config.fleet),
    agents: outlines,
  };
}

/** The outline that loading the config would give, if nothing that went into it has changed. It spares loading the parser. */
export function cachedOutline(disk: Disk, stateDir: string, configPath: string): FleetOutline | undefined {
  const cached = loadJsonCache<Cached>(disk, join(stateDir, "cache", CACHE_NAME))?.value;
  if (cached?.outline.configPath !== configPath) return undefined;
  return digestOf(cached.files.map(statsOf), cached) === cached.digest
    ? { ...cached.outline, agents: new Map(cached.agents) }
    : undefined;
}

/** `loadedFromMs` is a time before any of its files was read. */
export function cacheOutline(disk: Disk, stateDir: string, loaded: LoadedFleet, loadedFromMs: number): void {
  const files = [...loaded.sources.keys()];
  const stats = files.map(statsOf);
  // A file this new could change again and keep its time. One that has gone, or been swapped, is not what was read.
  if (stats.some((file) => file && file.ctimeMs > loadedFromMs - COARSEST_FILE_TIME_MS) || !isUnchanged(loaded)) return;
  const { agents, ...outline } = outlineOf(loaded);
  const hasZone =
    outline.budget !== undefined ||
    [...agents.values()].some(({ budget, schedules }) => budget || schedules.some(({ type }) => type === "cron"));
  const inputs = { files, variables: ["HOME", ...variableNames(loaded.sources.values())], hasZone };
  const cached: Cached = { outline, agents: [...agents], ...inputs, digest: digestOf(stats, inputs) };
  storeJsonCache(disk, join(stateDir, "cache", CACHE_NAME), cached);
}

/** Whether the files that went into it are as they were. */
export function isUnchanged({ sources }: LoadedFleet): boolean {
  return [...sources].every(([file, source]) => {
    const content = readTextFile(file);
    return ("text" in content ? content.text : content.fault) === source;
  });
}

function statsOf(file: string): Stats | undefined {
  return bestEffort(() => statSync(file, { throwIfNoEntry: false }));
}

/** By `ctime`, which no program can set back. */
function digestOf(stats: (Stats | undefined)[], { variables, hasZone }: Pick<Cached, "variables" | "hasZone">): string {
  const stamps = stats.map((file) => file && [file.dev, file.ino, file.size, file.ctimeMs]);
  return checksum(JSON.stringify([stamps, variables.map((name) => process.env[name]), hasZone && hostTimeZone()]));
}
