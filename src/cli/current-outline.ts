import type { FleetOutline } from "../commands/configure.js";
import { findConfig } from "../config/discover.js";
import { cachedOutline, cacheOutline, outlineOf } from "../config/outline-cache.js";
import { ConfigurationError } from "../errors/config.js";
import { livingSupervisor, recordedOutline } from "../fleet/outline.js";
import type { FleetStore } from "../fleet/store.js";
import { configPathOf, type FleetOptions, loadConfig, warn } from "./open.js";

/** A running fleet is shown as its supervisor loaded it, and a stopped one as its config now stands. */
export async function currentOutline(options: FleetOptions, store: FleetStore): Promise<FleetOutline> {
  const state = store.ledger.read();
  const running = livingSupervisor(store, state) && recordedOutline(state);
  if (running) return running;
  try {
    const cached = cachedOutline(store.host.disk, store.stateDir, findConfig(configPathOf(options, store)));
    if (cached) return cached;
    const loaded = await loadConfig(options, store);
    if (store.tryToPrepare()) cacheOutline(store.host.disk, store.stateDir, loaded);
    return outlineOf(loaded);
  } catch (error) {
    const recorded = error instanceof ConfigurationError && recordedOutline(state);
    if (!recorded) throw error;
    warn(`Showing the fleet as it was last recorded. ${error.message}`);
    return recorded;
  }
}
