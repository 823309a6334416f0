import { canonicalPath } from "../../adapters/workspaces.js";
import { changedFiles } from "../../config/digests.js";
import type { WrittenRegistry } from "../../config/projects/load.js";
import type { RegistrySource } from "../../config/projects/source.js";

/** `projects.yaml` as it stands now. It is parsed again only when it has changed. */
export class RegistryFile {
  #last: WrittenRegistry | undefined;

  constructor(
    private readonly source: RegistrySource,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  async read(): Promise<WrittenRegistry> {
    if (!this.#last || changedFiles(this.#last.digests).length > 0) {
      const { loadRegistry } = await import("../../config/projects/load.js");
      this.#last = loadRegistry(this.source, this.env, canonicalPath);
    }
    return this.#last;
  }
}
