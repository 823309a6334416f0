import type { FleetOutline } from "../../../commands/configure.js";
import { outlineOf } from "../../../config/outline.js";
import { ConfigurationError } from "../../../errors/config.js";
import type { ReadContext } from "../../../operations/context.js";
import type { FleetStore } from "../../../state/fleet-store.js";
import { EMPTY_OUTLINE, livingSupervisor, recordedOutline } from "../../../state/outline.js";
import { configOnDisk } from "../../../state/running-config.js";
import { world } from "../../shared/world.js";
import { configInUse, type FleetOptions, warn } from "./open.js";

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
  if (world.fixture || options.at !== undefined) return recordedOutline(state) ?? EMPTY_OUTLINE;
  try {
    return outlineOf(await configInUse(options, store));
  } catch (error) {
    const recorded = error instanceof ConfigurationError && recordedOutline(state);
    if (!recorded) throw error;
    if (!isQuiet) warn(`Showing the fleet as it was last recorded. ${error.message}`);
    return recorded;
  }
}

/** For a command that says when the files differ from what the supervisor runs. */
export function withConfigOnDisk<Context extends ReadContext>(context: Context): Context & ReadContext {
  const { store, isPast } = context;
  return store && !isPast && !world.fixture ? { ...context, onDisk: configOnDisk(store, process.env) } : context;
}
