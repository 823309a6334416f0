import { loadFleet } from "../../config/load.js";
import { shownSettings } from "../../config/redact.js";
import { plural } from "../format.js";
import { type FleetOptions, warnOfConfig } from "../open.js";
import { plain, print, printJson } from "../terminal.js";

export async function validate(options: FleetOptions): Promise<void> {
  const loaded = await loadFleet(options.config);
  const { configPath, warnings, agents } = loaded.config;
  if (options.json) return printJson({ valid: true, configPath, agents: [...loaded.agents.keys()], warnings });
  warnOfConfig(loaded);
  const schedules = agents.reduce((count, agent) => count + Object.keys(agent.schedules).length, 0);
  print(`${plain(configPath)} is valid: ${plural(agents.length, "agent")}, ${plural(schedules, "schedule")}.`);
}

export async function show(options: FleetOptions): Promise<void> {
  const loaded = await loadFleet(options.config);
  const { configPath, configDir, fleet, warnings } = loaded.config;
  // Defaults are left out: each agent shows them merged in.
  const shown = {
    configPath,
    configDir,
    fleet: { version: fleet.version, fleet: fleet.fleet },
    agents: Array.from(loaded.agents.values(), shownSettings),
  };
  if (options.json) return printJson({ ...shown, warnings });
  warnOfConfig(loaded);
  const { dump } = await import("js-yaml");
  print(
    plain(
      dump({ configPath, ...shown.fleet, agents: shown.agents }, { skipInvalid: true, noRefs: true, lineWidth: -1 }),
    ).trimEnd(),
  );
}

export async function schema(_options: unknown, kind = "fleet"): Promise<void> {
  const { jsonSchemaOf } = await import("../../config/json-schema.js");
  print(JSON.stringify(jsonSchemaOf(kind === "agent" ? "agent" : "fleet"), undefined, 2));
}
