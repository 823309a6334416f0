import { Fleet } from "../../../jobs/fleet.js";
import { type FleetOptions, loadConfig, openStore } from "./open.js";
import { whileWatching } from "./watching.js";

/** Runs a command that needs the agents' whole settings. */
export async function withFleet<Result>(
  options: FleetOptions,
  command: string,
  work: (fleet: Fleet) => Promise<Result>,
  load = loadConfig,
): Promise<Result> {
  const store = await openStore(options, command, { creates: true });
  const loaded = await load(options, store);
  store.prepare();
  return whileWatching(store, (watcher) => work(new Fleet(store, watcher, loaded, process.env)));
}
