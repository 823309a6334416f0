import { join } from "node:path";
import type { Disk } from "../store/disk.js";
import { CacheFile, type Lines } from "./cache-file.js";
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

  const parsed = new ParsedFiles(new CacheFile(disk, join(folder, "parsed"), build));
  const { loadFiles } = await import("./load.js");
  const loaded = await loadFiles(configPath, processEnv, { read, parseOnce: parsed.parseOnce });
  if (cache.prepare()) {
    parsed.save();
    fleetFile.write(linesOf(loaded), variableNames(parsed.used.values()));
  }
  return loaded;
}

/** The data of each YAML file, as a line of its content's digest and its JSON. */
class ParsedFiles {
  readonly used = new Map<string, string>();
  readonly #stored = new Map<string, string>();

  constructor(private readonly file: CacheFile) {
    const lines = file.read();
    for (let index = 0; lines && index < lines.count; index++) {
      const line = lines.at(index);
      this.#stored.set(line.slice(0, line.indexOf(" ")), line);
    }
  }

  readonly parseOnce: ParseOnce = (digest, parse) => {
    const line = this.#stored.get(digest);
    const data = line ? JSON.parse(line.slice(digest.length)) : parse();
    this.used.set(digest, line ?? `${digest} ${JSON.stringify(data)}`);
    return data;
  };

  /** Drops the files that are no longer used. */
  save(): void {
    if (this.used.keys().some((digest) => !this.#stored.has(digest))) this.file.write(this.used.values());
  }
}

/** Reads each file once, so that the cache is checked and filled from the same content. */
function readingOnce(texts: ReadonlyMap<string, string> = new Map()): ReadFile {
  const contents = new Map<string, FileContent>(Array.from(texts, ([path, text]) => [path, { text }]));
  return (path) => contents.getOrInsertComputed(path, readTextFile);
}

/** Avoids Intl, whose first use takes half as long as Node's start. Not every build of Node has Temporal. */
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

/** Returns undefined if a file has changed. An agent's settings are decoded when they are first used. */
function fleetFrom(lines: Lines, dotenv: Environment, read: ReadFile): LoadedFleet | undefined {
  const { config, digests, realPaths, outlines, defaults }: Summary = JSON.parse(lines.at(0));
  if (changedFiles(digests, read).length > 0) return undefined;
  if (realPaths.some(([path, realPath]) => realPathOf(path) !== realPath)) return undefined;

  const sources = new Map<string, string>();
  const dotenvPath = dotenvPathOf(config.configPath);
  for (const [path] of digests) if (path !== dotenvPath) sources.set(path, (read(path) as { text: string }).text);
  for (const { file } of defaults) if (file) file.text = sources.get(file.path) ?? "";
  const agents = new Map<string, LoadedAgent>();
  for (const [name, outline] of outlines) agents.set(name, new CachedAgent(outline, lines, 1 + agents.size * 2));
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

  constructor(
    readonly outline: LoadedAgent["outline"],
    private readonly lines: Lines,
    private readonly firstLine: number,
  ) {}

  get config(): ResolvedAgent {
    this.#config ??= JSON.parse(this.lines.at(this.firstLine)) as ResolvedAgent;
    return this.#config;
  }

  get written(): LoadedAgent["written"] {
    this.#written ??= JSON.parse(this.lines.at(this.firstLine + 1)) as LoadedAgent["written"];
    return this.#written;
  }
}
