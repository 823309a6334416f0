import { disband, endStranded } from "../commands/cluster.js";
import type { Fleet } from "../jobs/fleet.js";
import type { Coordinator } from "./coordinator.js";

/** Keeps a supervisor's coordinator as its config says. Without `cluster`, none of that code is loaded. */
export class Coordination {
  #open: { key: string; coordinator: Coordinator } | undefined;
  #isClosed = false;

  constructor(private readonly fleet: Fleet) {}

  async followConfig(): Promise<void> {
    const settings = this.fleet.loaded.config.fleet.cluster;
    await this.fleet.store.commitIfAny((state, now) => [
      ...endStranded(state, now),
      ...(settings ? [] : disband(state)),
    ]);
    const key = settings && JSON.stringify(settings);
    if (key === this.#open?.key) return;
    await this.#open?.coordinator.close();
    this.#open = undefined;
    if (!settings || !key) return;
    const { Coordinator } = await import("./coordinator.js");
    if (!this.#isClosed) this.#open = { key, coordinator: new Coordinator(this.fleet, settings) };
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await this.#open?.coordinator.close();
  }
}
