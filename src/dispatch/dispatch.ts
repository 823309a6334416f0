import type { Host } from "../adapters/host.js";
import type { Standby } from "../adapters/processes/detached-watcher.js";
import { herdbookHome } from "../config/home.js";
import type { WrittenRegistry } from "../config/projects/load.js";
import type { RegistrySource } from "../config/projects/source.js";
import { DispatchError } from "../errors/dispatch.js";
import type { Registry } from "../events/registry.js";
import { RegistryFile } from "./settings/registry-file.js";
import { DispatchStore } from "./store.js";

/** One computer's dispatch ledger, with the file that its settings come from. */
export class Dispatch extends DispatchStore {
  constructor(
    host: Host,
    readonly env: NodeJS.ProcessEnv,
    readonly source: RegistrySource,
    stateDir: string,
    caller: string,
    private readonly file: Pick<RegistryFile, "read"> = new RegistryFile(source, env),
  ) {
    super(host, stateDir, caller);
  }

  /** The settings in force, which are those last adopted and not those of the file. */
  get registry(): Registry {
    const { active } = this.ledger.read();
    if (active) return active.registry;
    throw new DispatchError(
      "configuration_unavailable",
      "No settings have been adopted yet. Run `herdr-dispatch start`.",
    );
  }

  /** The adopted HERDBOOK_HOME, so that every process takes a handler's lease in the same claims ledger. */
  get leaseEnv(): NodeJS.ProcessEnv {
    return { HERDBOOK_HOME: this.ledger.read().herdbookHome ?? herdbookHome(this.env) };
  }

  /** The settings as the file has them now, which may not have been adopted. */
  fileSettings(): Promise<WrittenRegistry> {
    return this.file.read();
  }

  spawnWatcher(kind: "event" | "verifier", subject: string): Promise<Standby> {
    return this.host.spawnWatcher(kind, subject, this.source.home, this.source.configPath, this.stateDir);
  }
}
