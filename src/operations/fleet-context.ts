import type { Fleet } from "../jobs/fleet.js";
import type { WriteContext } from "./context.js";

/** For a long-lived process, which works on the config that it has loaded and keeps watching the jobs that it starts. */
export function contextOf(fleet: Fleet): WriteContext {
  const { store, watcher } = fleet;
  return {
    host: store.host,
    store,
    watcher,
    outline: async () => fleet.outline,
    async ledgers() {
      const { openLedgers } = await import("../audit/open-ledgers.js");
      return openLedgers({ host: store.host, env: fleet.processEnv, caller: "herdbook", fleet: store });
    },
    recordOutline: () => fleet.record({ asSupervisor: false }),
    loadConfig: async () => fleet.loaded,
    loadFleet: async () => fleet,
  };
}
