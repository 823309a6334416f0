import type { FleetOutline } from "../../../commands/configure.js";
import type { ReadContext } from "../../../operations/context.js";
import type { FleetStore } from "../../../state/fleet-store.js";
import { world } from "../../shared/world.js";
import { currentOutline } from "./fleet-view.js";
import { type FleetOptions, openStore } from "./open.js";

export type FleetContext = ReadContext & { store: FleetStore };

/** For one command. With `creates`, a `--state` that does not exist yet is no error. */
export async function readContext(
  options: FleetOptions,
  command: string,
  { creates = false } = {},
): Promise<FleetContext> {
  const store = await openStore(options, command, { creates });
  let outline: Promise<FleetOutline> | undefined;
  return {
    host: store.host,
    store,
    outline: () => (outline ??= currentOutline(options, store)),
    ledgers: async () => (await import("./open-ledgers.js")).ledgersBeside(store, options, command),
    isPast: options.at !== undefined,
    recordedCwd: world.fixture?.places.cwd,
  };
}
