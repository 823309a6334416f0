import { dirname } from "node:path";
import { contentDigest, type ReadFile, realPathOf } from "./digests.js";
import { readDotenv } from "./environment.js";
import type { Environment } from "./home.js";
import { type Layer, layerOf } from "./layer.js";
import type { LoadedFleet, ParseOnce } from "./types.js";
import { readYaml } from "./yaml/file.js";

export interface FileAccess {
  read: ReadFile;
  parseOnce: ParseOnce;
}

/** One load's view of the disk. It records all that the load looks at, since a cached result depends on that. */
export class ConfigFiles {
  readonly #sources = new Map<string, string>();
  readonly #digests = new Map<string, string>();
  readonly #realPaths = new Map<string, string | null>();

  constructor(private readonly access: FileAccess) {}

  readDotenv(path: string): Promise<Environment> {
    const content = this.access.read(path);
    this.#digests.set(path, contentDigest(content));
    return readDotenv(path, content);
  }

  /** Throws if the file is not valid YAML. */
  readLayer(path: string): Layer | { fault: string } {
    const content = this.access.read(path);
    if ("fault" in content) return content;
    const [file, baseDir, digest] = [{ path, text: content.text }, dirname(path), contentDigest(content)];
    this.#sources.set(path, file.text);
    this.#digests.set(path, digest);
    const data = this.access.parseOnce(digest, () => layerOf(readYaml(file), baseDir, file).data);
    return { data, file, at: [], baseDir };
  }

  readonly realPath = (path: string) => this.#realPaths.getOrInsertComputed(path, realPathOf);

  recorded(): Pick<LoadedFleet, "sources" | "digests" | "realPaths"> {
    return { sources: this.#sources, digests: [...this.#digests], realPaths: [...this.#realPaths] };
  }
}
