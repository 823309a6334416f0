import { join } from "node:path";
import type { FleetOutline } from "../commands/configure.js";
import type { AgentOutline } from "../events/outline.js";
import { loadJsonCache, storeJsonCache } from "../store/cache-file.js";
import { checksum } from "../store/commit-line.js";
import type { Disk } from "../store/disk.js";
import { fleetBudget } from "./policies.js";
import { readTextFile } from "./text-file.js";
import { hostTimeZone } from "./timing.js";
import type { LoadedFleet } from "./types.js";
import { variableNames } from "./variable-names.js";

/** Raised when the same files would give another outline. */
const CACHE_NAME = "outline-v4";

interface Cached {
  outline: Omit<FleetOutline, "agents">;
  agents: [string, AgentOutline][];
  files: string[];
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

/**
 * The outline that loading the config would give, if nothing that went into it has changed.
 * The files are still read, but loading the parser and the schemas costs more than all else that `status` does.
 */
export function cachedOutline(disk: Disk, stateDir: string, configPath: string): FleetOutline | undefined {
  const cached = loadJsonCache<Cached>(disk, join(stateDir, "cache", CACHE_NAME))?.value;
  if (cached?.outline.configPath !== configPath) return undefined;
  return digestOf(cached.files.map(sourceAt), cached) === cached.digest
    ? { ...cached.outline, agents: new Map(cached.agents) }
    : undefined;
}

export function cacheOutline(disk: Disk, stateDir: string, loaded: LoadedFleet): void {
  const { agents, ...outline } = outlineOf(loaded);
  const digest = digestOf([...loaded.sources.values()], { outline, agents: [...agents] });
  const cached: Cached = { outline, agents: [...agents], files: [...loaded.sources.keys()], digest };
  storeJsonCache(disk, join(stateDir, "cache", CACHE_NAME), cached);
}

/** Whether the files that went into it are as they were. */
export function isUnchanged({ sources }: LoadedFleet): boolean {
  return [...sources].every(([file, source]) => sourceAt(file) === source);
}

function sourceAt(file: string): string {
  const content = readTextFile(file);
  return "text" in content ? content.text : content.fault;
}

function digestOf(texts: string[], { outline, agents }: Pick<Cached, "outline" | "agents">): string {
  const names = variableNames(texts);
  const hasZone =
    outline.budget ||
    agents.some(([, { budget, schedules }]) => budget || schedules.some(({ type }) => type === "cron"));
  return checksum(
    JSON.stringify([texts, ["HOME", ...names].map((name) => process.env[name]), hasZone && hostTimeZone()]),
  );
}
