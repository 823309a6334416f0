import type { Fleet } from "../../../jobs/fleet.js";
import type { WriteContext } from "../../../operations/context.js";
import { recordOutline } from "../../../state/outline.js";
import { configInUse, type FleetOptions } from "./open.js";
import { readContext } from "./read-context.js";
import { whileWatching } from "./watching.js";

/** Runs a command that writes. Any jobs that it is watching when it finishes go to a detached watcher. */
export async function withWriteContext<Result>(
  options: FleetOptions,
  command: string,
  work: (context: WriteContext) => Promise<Result>,
  { creates = false } = {},
): Promise<Result> {
  const context = await readContext(options, command, { creates });
  const { store } = context;
  const loadConfig = () => configInUse(options, store);
  return whileWatching(store, (watcher) => {
    let fleet: Promise<Fleet> | undefined;
    async function loadFleet(): Promise<Fleet> {
      const [{ Fleet }, loaded] = await Promise.all([import("../../../jobs/fleet.js"), loadConfig()]);
      store.prepare();
      return new Fleet(store, watcher, loaded, process.env, loadConfig);
    }
    return work({
      ...context,
      watcher,
      async recordOutline() {
        const outline = await context.outline();
        store.prepare();
        await recordOutline(store, () => outline, false);
      },
      loadConfig,
      loadFleet: () => (fleet ??= loadFleet()),
    });
  });
}
