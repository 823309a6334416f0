import { join } from "node:path";
import { entryIn } from "../projections/entry.js";
import type { Disk } from "../store/disk.js";
import { CacheFile } from "./cache-file.js";
import { changedFiles, type ReadFile, realPathOf } from "./digests.js";
import { dotenvPathOf, readDotenv } from "./environment.js";
import { type Environment, homeOf } from "./home.js";
import { type FileContent, readTextFile } from "./text-file.js";
import { hostTimeZone } from "./timing.js";
import type { LoadedAgent, LoadedFleet, ParseOnce, ResolvedAgent } from "./types.js";
import { variableNames } from "./variable-names.js";

export interface ConfigCache {
  disk: Disk;
  folder: string;
  /** Names the build, since another one may load the same files differently. */
  build: string;
  /** Called before a write, which is left out if it gives false. */
  prepare(): boolean;
}

/** The first line of a cached fleet. Two lines for each agent follow it. */
interface Summary extends Pick<LoadedFleet, "digests" | "realPaths"> {
  config: Omit<LoadedFleet["config"], "agents">;
  outlines: [name: string, outline: LoadedAgent["outline"]][];
  /** Their files are given by path alone. */
  defaults: LoadedFleet["defaults"];
}

/**
 * Gives what `loadFleet` gives. If nothing has changed, it loads neither the parser nor the schemas, and otherwise it
 * parses only the files whose content is new. With `texts`, those take the place of the YAML files on disk.
 */
export async function loadCached(
  cache: ConfigCache,
  configPath: string,
  processEnv: Environment,
  texts?: ReadonlyMap<string, string>,
): Promise<LoadedFleet> {
  const { disk, folder, build } = cache;
  const read = readingOnce(texts);
  const dotenv = await readDotenv(dotenvPathOf(configPath), read(dotenvPathOf(configPath)));
  const env = { ...dotenv, ...processEnv };
  const key = JSON.stringify([build, process.version, configPath, homeOf(env), zoneKey()]);
  const fleetFile = new CacheFile(disk, join(folder, texts ? "running" : "files"), key, env);
  const lines = fleetFile.read();
  const cached = lines && fleetFrom(lines, dotenv, read);
  if (cached) return cached;

  const parsedFile = new CacheFile(disk, join(folder, "parsed"), build);
  const earlier = new Map(parsedFile.read()?.map((line) => [line.slice(0, line.indexOf(" ")), line]));
  const parsed = new Map<string, string>();
  const parseOnce: ParseOnce = (digest, parse) => {
    const line = entryIn(parsed, digest, () => earlier.get(digest) ?? `${digest} ${JSON.stringify(parse())}`);
    return JSON.parse(line.slice(digest.length));
  };
  const { loadFiles } = await import("./load.js");
  const loaded = await loadFiles(configPath, processEnv, { read, parseOnce });
  if (cache.prepare()) {
    if (parsed.keys().some((digest) => !earlier.has(digest))) parsedFile.write(parsed.values());
    fleetFile.write(linesOf(loaded), variableNames(parsed.values()));
  }
  return loaded;
}

/** So that the cache is checked and filled from the same content, whatever is edited meanwhile. */
function readingOnce(texts: ReadonlyMap<string, string> = new Map()): ReadFile {
  const contents = new Map<string, FileContent>(Array.from(texts, ([path, text]) => [path, { text }]));
  return (path) => contents.getOrInsertComputed(path, readTextFile);
}

/** The first use of Intl takes half as long as Node does to start. Not every build of Node has Temporal. */
function zoneKey(): unknown {
  const { Temporal } = globalThis as { Temporal?: { Now: { timeZoneId(): string } } };
  return [process.env.TZ, Temporal?.Now.timeZoneId() ?? hostTimeZone()];
}

function* linesOf({ config: { agents: _, ...config }, agents, digests, realPaths, defaults }: LoadedFleet) {
  yield JSON.stringify({
    config,
    digests,
    realPaths,
    outlines: Array.from(agents, ([name, { outline }]) => [name, outline]),
    defaults: defaults.map((layer) => ({ ...layer, file: layer.file && { path: layer.file.path, text: "" } })),
  } satisfies Summary);
  for (const agent of agents.values()) yield* [JSON.stringify(agent.config), JSON.stringify(agent.written)];
}

/** Nothing if a file has changed. An agent's settings are decoded when they are first used. */
function fleetFrom([first = "", ...lines]: string[], dotenv: Environment, read: ReadFile): LoadedFleet | undefined {
  const { config, digests, realPaths, outlines, defaults }: Summary = JSON.parse(first);
  if (changedFiles(digests, read).length > 0) return undefined;
  if (realPaths.some(([path, realPath]) => realPathOf(path) !== realPath)) return undefined;

  const sources = new Map<string, string>();
  const dotenvPath = dotenvPathOf(config.configPath);
  for (const [path] of digests) if (path !== dotenvPath) sources.set(path, (read(path) as { text: string }).text);
  for (const { file } of defaults) if (file) file.text = sources.get(file.path) ?? "";
  const agents = new Map<string, LoadedAgent>();
  for (const [name, outline] of outlines) agents.set(name, new CachedAgent(outline, lines, agents.size * 2));
  let resolved: ResolvedAgent[] | undefined;
  return {
    config: {
      ...config,
      get agents() {
        resolved ??= Array.from(agents.values(), (agent) => agent.config);
        return resolved;
      },
    },
    ...{ agents, dotenv, sources, digests, realPaths, defaults },
  };
}

class CachedAgent implements LoadedAgent {
  #config: ResolvedAgent | undefined;
  #written: LoadedAgent["written"] | undefined;
  readonly #lines: [config: string, written: string];

  constructor(
    readonly outline: LoadedAgent["outline"],
    lines: string[],
    start: number,
  ) {
    this.#lines = [lines[start] ?? "", lines[start + 1] ?? ""];
  }

  get config(): ResolvedAgent {
    this.#config ??= JSON.parse(this.#lines[0]) as ResolvedAgent;
    return this.#config;
  }

  get written(): LoadedAgent["written"] {
    this.#written ??= JSON.parse(this.#lines[1]) as LoadedAgent["written"];
    return this.#written;
  }
}
