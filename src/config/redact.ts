import { type Data, isData } from "./data.js";
import type { LoadedAgent, LoadedFleet } from "./types.js";

const HIDDEN = "(hidden)";

/** An agent's settings as they may be shown: variables stay unfilled, and whatever may be a credential is hidden. */
function shownSettings({ config, written }: LoadedAgent): Data {
  const { name, qualifiedName, fleetPath, configPath, runtime, working_directory } = config;
  const resolved = { name, qualifiedName, fleetPath, configPath, runtime, working_directory };
  return { ...resolved, ...(hideSecrets(written, false) as Data), ...resolved };
}

function hideSecrets(value: unknown, isSecret: boolean): unknown {
  if (Array.isArray(value)) return value.map((item) => hideSecrets(item, isSecret));
  if (!isData(value)) return isSecret && !/^(?:Bearer )?\$\{\w+\}$/.test(String(value)) ? HIDDEN : value;
  const holdsSecrets = (key: string) =>
    isSecret ||
    (value.type === "shell" && key === "command") ||
    ["env", "headers", "url", "api_url", "args", "host_config"].includes(key);
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, hideSecrets(item, holdsSecrets(key))]));
}

export type ConfigReport = ReturnType<typeof configReport>;

/** Defaults are left out: each agent shows them merged in. */
export function configReport({ config, agents }: LoadedFleet) {
  const { configPath, configDir, fleet, warnings } = config;
  const shown = Array.from(agents.values(), shownSettings);
  return {
    configPath,
    configDir,
    fleet: {
      version: fleet.version,
      fleet: fleet.fleet,
      budget: fleet.budget,
      retention: fleet.retention,
      cluster: fleet.cluster,
    },
    agents: shown,
    warnings,
  };
}
