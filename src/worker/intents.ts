import { join } from "node:path";
import type { FleetStore } from "../state/fleet-store.js";

/** The claims that this state directory has asked for and not started. Only it may report that one of them never ran. */
export class Intents {
  readonly #directory: string;

  constructor(private readonly store: FleetStore) {
    this.#directory = join(store.stateDir, "intents");
    store.host.disk.makeDirectory(this.#directory);
  }

  note(claimId: string): void {
    this.store.host.disk.writeFile(join(this.#directory, claimId), "");
  }

  drop(claimId: string): void {
    this.store.host.disk.remove(join(this.#directory, claimId));
  }

  /** 0 if it was never noted. */
  notedAt(claimId: string): number {
    const { disk } = this.store.host;
    return (disk.list(this.#directory).includes(claimId) && disk.stat(join(this.#directory, claimId))?.modifiedMs) || 0;
  }

  dropOlderThan(instant: number, kept: string[]): void {
    for (const claimId of this.store.host.disk.list(this.#directory)) {
      if (!kept.includes(claimId) && this.notedAt(claimId) < instant) this.drop(claimId);
    }
  }
}
