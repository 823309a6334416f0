import { type Data, isData } from "./layer.js";
import type { LoadedAgent } from "./types.js";

const HIDDEN = "(hidden)";

/** An agent's settings as they may be shown: variables stay unfilled, and whatever may be a credential is hidden. */
export function shownSettings({ config, written }: LoadedAgent): Data {
  const { name, qualifiedName, fleetPath, configPath, runtime, working_directory } = config;
  const resolved = { name, qualifiedName, fleetPath, configPath, runtime, working_directory };
  return { ...resolved, ...(hideSecrets(written, false) as Data), ...resolved };
}

function hideSecrets(value: unknown, isSecret: boolean): unknown {
  if (Array.isArray(value)) return value.map((item) => hideSecrets(item, isSecret));
  if (!isData(value)) return isSecret && !/^(?:Bearer )?\$\{\w+\}$/.test(String(value)) ? HIDDEN : value;
  const holdsSecrets = (key: string) => isSecret || ["env", "headers", "url", "args", "host_config"].includes(key);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, hideSecrets(item, holdsSecrets(key))]));
}
