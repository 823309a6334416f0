import type { Environment } from "../../config/environment.js";
import type { LoadedFleet } from "../../config/types.js";
import type { FleetStore } from "../store.js";
import { herdctlSources, refuseIfHerdctlRuns } from "./sources.js";

export interface TakeIn {
  /** Called only if there is something to take in. */
  config(): Promise<LoadedFleet> | LoadedFleet;
  env: Environment;
  tell(message: string): void;
}

/** Imports whatever herdctl left that has not been imported whole. Nearly always, that is two looks at the disk. */
export async function takeInHerdctl(store: FleetStore, { config, env, tell }: TakeIn): Promise<void> {
  for (const source of herdctlSources(store)) {
    if (source.progress === "complete") continue;
    const [{ Import }, loaded] = await Promise.all([import("./import.js"), config()]);
    await new Import(store, loaded, source, tell).run({ ...loaded.dotenv, ...env });
  }
}

/** herdctl may have been started again since its state was taken in. */
export function refuseBesideHerdctl(store: FleetStore): void {
  for (const source of herdctlSources(store)) if (source.progress !== "new") refuseIfHerdctlRuns(store, source);
}
