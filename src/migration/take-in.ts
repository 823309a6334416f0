import type { Environment } from "../config/home.js";
import type { LoadedFleet } from "../config/types.js";
import type { FleetStore } from "../state/fleet-store.js";
import { livingSupervisor } from "../state/outline.js";
import { herdctlPid, herdctlSources, recordedSources, refuseIfHerdctlRuns } from "./sources.js";

export interface TakeIn {
  /** `configPath` and `config` are called only if there is something to import. */
  configPath(): string;
  config(): Promise<LoadedFleet> | LoadedFleet;
  env: Environment;
  tell(message: string): void;
}

/** Imports any herdctl state that is not fully imported yet. Usually there is none, and this costs a few stat calls. */
export async function takeInHerdctl(store: FleetStore, { configPath, config, env, tell }: TakeIn): Promise<void> {
  for (const source of herdctlSources(store, configPath)) {
    if (source.progress === "complete") continue;
    // While herdctl or a supervisor runs, later changes wait for the next start, so that they cannot block `stop`.
    if (source.progress === "changed" && (herdctlPid(store, source) || livingSupervisor(store, store.ledger.read())))
      continue;
    const [{ Import }, loaded] = await Promise.all([import("./import.js"), config()]);
    await new Import(store, loaded, source, tell).run({ ...loaded.dotenv, ...env });
  }
}

/** herdctl may have been started again since its state was imported. */
export function refuseBesideHerdctl(store: FleetStore): void {
  for (const source of recordedSources(store)) refuseIfHerdctlRuns(store, source);
}
