import type { FleetOutline } from "../../../commands/configure.js";
import { findConfig } from "../../../config/discover.js";
import { cachedOutline, cacheOutline, outlineOf } from "../../../config/outline-cache.js";
import { ConfigurationError } from "../../../errors/config.js";
import type { FleetStore } from "../../../state/fleet-store.js";
import { livingSupervisor, recordedOutline } from "../../../state/outline.js";
import { world } from "../../shared/world.js";
import { configPathOf, type FleetOptions, loadConfig, warn } from "./open.js";

/** A running fleet is shown as its supervisor loaded it, and a stopped one as its config now stands. */
export async function currentOutline(
  options: FleetOptions,
  store: FleetStore,
  { isQuiet = false } = {},
): Promise<FleetOutline> {
  const state = store.ledger.read();
  const running = livingSupervisor(store, state) && recordedOutline(state);
  if (running) return running;
  const captured = options.at === undefined && world.fixture?.outline;
  if (captured) return { ...captured, agents: new Map(captured.agents) };
  if (world.fixture || options.at !== undefined) return recordedOutline(state) ?? { configPath: "", agents: new Map() };
  try {
    const cached = cachedOutline(store.host.disk, store.stateDir, findConfig(configPathOf(options, store)));
    if (cached) return cached;
    const loadedFromMs = store.host.clock.now();
    const loaded = await loadConfig(options, store);
    if (store.tryToPrepare()) cacheOutline(store.host.disk, store.stateDir, loaded, loadedFromMs);
    return outlineOf(loaded);
  } catch (error) {
    const recorded = error instanceof ConfigurationError && recordedOutline(state);
    if (!recorded) throw error;
    if (!isQuiet) warn(`Showing the fleet as it was last recorded. ${error.message}`);
    return recorded;
  }
}
