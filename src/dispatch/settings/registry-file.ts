import { canonicalPath } from "../../adapters/workspaces.js";
import type { WrittenRegistry } from "../../config/projects/load.js";
import type { RegistrySource } from "../../config/projects/source.js";
import { bestEffort } from "../../store/cache-file.js";
import type { Disk } from "../../store/disk.js";

/** `projects.yaml` as it stands now. It is parsed again only when it has changed. */
export class RegistryFile {
  #last: { stamp: string; written: WrittenRegistry } | undefined;

  constructor(
    private readonly disk: Disk,
    private readonly source: RegistrySource,
    private readonly env: NodeJS.ProcessEnv,
  ) {}

  async read(): Promise<WrittenRegistry> {
    const stamp = JSON.stringify([bestEffort(() => this.disk.stat(this.source.configPath))]);
    if (this.#last?.stamp !== stamp) {
      const { loadRegistry } = await import("../../config/projects/load.js");
      this.#last = { stamp, written: loadRegistry(this.source, this.env, canonicalPath) };
    }
    return this.#last.written;
  }
}
