import { join } from "node:path";
import type { Host } from "../adapters/host.js";
import { herdbookHome } from "../config/home.js";
import { registrySource } from "../config/projects/source.js";
import { DispatchError } from "../errors/dispatch.js";
import { bestEffort, storeCache } from "../store/cache-file.js";
import { checksum } from "../store/commit-line.js";
import { Dispatch } from "./dispatch.js";
import { RegistryFile } from "./registry-file.js";
import { ledgerIn } from "./store.js";

export interface OpenOptions {
  config?: string;
  asker: string;
  /** Nobody will repeat a callback, so a file that is being edited must not fail it. */
  isCallback?: boolean;
  tell(message: string): void;
}

export async function openDispatch(
  host: Host,
  env: NodeJS.ProcessEnv,
  { config, asker, isCallback, tell }: OpenOptions,
): Promise<Dispatch> {
  const { disk } = host;
  const source = registrySource(config, env);
  // An edit that pointed the YAML at an empty folder would forget every event, and let each run again.
  const pin = join(herdbookHome(env), "dispatch", checksum(`${source.home}\0${source.configPath}`));
  const pinned = bestEffort(() => disk.readFile(pin))?.toString();
  const isInUse = pinned !== undefined && disk.stat(ledgerIn(pinned)) !== undefined;
  if (isCallback && isInUse) return new Dispatch(host, env, source, pinned, asker);

  const file = new RegistryFile(disk, source, env);
  const { registry } = (await file.read()).adoption;
  const { stateDir } = registry;
  if (isInUse && disk.stat(ledgerIn(pinned))?.id !== disk.stat(ledgerIn(stateDir))?.id) {
    const remedy = "Move that folder there, or restore the YAML.";
    throw new DispatchError(
      "deployment_changed",
      `runtime.broker_state_dir is now ${stateDir}, but the events are in ${pinned}. ${remedy}`,
    );
  }
  if (pinned !== stateDir) storeCache(disk, pin, stateDir);

  const dispatch = new Dispatch(host, env, source, stateDir, asker, file);
  const legacy = {
    store: join(stateDir, "orchestrator-events.json"),
    claims: join(registry.paths.state, "execution-claims"),
  };
  const found = Object.values(legacy).map((path) => disk.stat(path));
  const stamp = found.map((info) => `${info?.size}@${info?.modifiedMs}`).join();
  if (found.some(Boolean) && dispatch.ledger.read().importedStamp !== stamp) {
    await (await import("./import.js")).takeInOriginal(dispatch, legacy, stamp, tell);
  }
  return dispatch;
}
