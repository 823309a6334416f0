import type { Ledgers } from "../../../audit/ledgers.js";
import type { FleetOutline } from "../../../commands/configure.js";
import type { ReadContext } from "../../../operations/context.js";
import type { FleetStore } from "../../../state/fleet-store.js";
import { EMPTY_OUTLINE } from "../../../state/outline.js";
import { world } from "../../shared/world.js";
import { type FleetOptions, openStore } from "./open.js";

/** For a command that needs a fleet. With `creates`, a `--state` that does not exist yet is no error. */
export async function readContext(options: FleetOptions, command: string, { creates = false } = {}) {
  const store = await openStore(options, command, { creates });
  let ledgers: Promise<Ledgers> | undefined;
  const open = async () => (await import("./open-ledgers.js")).ledgersBeside(store, options, command);
  return { ...contextFor(options, store, () => (ledgers ??= open())), store };
}

export function contextFor(
  options: FleetOptions,
  store: FleetStore | undefined,
  ledgers: ReadContext["ledgers"],
): ReadContext {
  let outline: Promise<FleetOutline> | undefined;
  const readOutline = async () =>
    store ? (await import("./outline.js")).currentOutline(options, store) : EMPTY_OUTLINE;
  return {
    host: world.host,
    store,
    outline: () => (outline ??= readOutline()),
    ledgers,
    isPast: options.at !== undefined,
    recordedCwd: world.fixture?.places.cwd,
  };
}
