import { join } from "node:path";
import type { Host } from "../adapters/host.js";
import { registrySource } from "../config/projects/source.js";
import { Dispatch } from "./dispatch.js";
import { Pins } from "./settings/pins.js";
import { RegistryFile } from "./settings/registry-file.js";

export interface OpenOptions {
  config?: string;
  caller: string;
  /** A callback is never repeated, so it must not fail because the registry file is being edited. */
  isCallback?: boolean;
  tell(message: string): void;
}

export async function openDispatch(
  host: Host,
  env: NodeJS.ProcessEnv,
  { config, caller, isCallback, tell }: OpenOptions,
): Promise<Dispatch> {
  const { disk } = host;
  const source = registrySource(config, env);
  const pins = new Pins(disk, env, source);
  const lastUsed = isCallback && pins.lastUsed();
  if (lastUsed) return new Dispatch(host, env, source, lastUsed, caller);

  const file = new RegistryFile(source, env);
  const { registry } = (await file.read()).adoption;
  const { computerId, stateDir } = registry;
  pins.refuseIfLedgerMissing(computerId, stateDir);

  const dispatch = new Dispatch(host, env, source, stateDir, caller, file);
  dispatch.beforeCommit = () => pins.keep(computerId, stateDir);
  const originalPaths = {
    store: join(stateDir, "orchestrator-events.json"),
    claims: join(registry.paths.state, "execution-claims"),
  };
  const found = Object.values(originalPaths).map((path) => disk.stat(path));
  const stamp = found.map((info) => `${info?.size}@${info?.modifiedMs}`).join();
  if (found.some(Boolean) && dispatch.ledger.read().importedStamp !== stamp) {
    await (await import("./import.js")).importOriginal(dispatch, originalPaths, stamp, tell);
  }
  return dispatch;
}
