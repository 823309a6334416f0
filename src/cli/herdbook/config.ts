import { loadFleet } from "../../config/load.js";
import { type ConfigReport, configReport } from "../../config/redact.js";
import { plural } from "../shared/format.js";
import { jsonLine, plain, print, printJson, write } from "../shared/terminal.js";
import { world } from "../shared/world.js";
import { type FleetOptions, notRecorded, warnOfConfig } from "./support/open.js";

async function reportOf({ config }: FleetOptions): Promise<ConfigReport> {
  const { fixture } = world;
  return fixture ? (fixture.config ?? notRecorded("config that loads")) : configReport(await loadFleet(config));
}

export async function validate(options: FleetOptions): Promise<void> {
  const config = await reportOf(options);
  const { configPath, warnings, agents } = config;
  if (options.json)
    return printJson({ valid: true, configPath, agents: agents.map(({ qualifiedName }) => qualifiedName), warnings });
  warnOfConfig({ config });
  const schedules = agents.reduce((count, agent) => count + Object.keys(agent.schedules ?? {}).length, 0);
  print(`${plain(configPath)} is valid: ${plural(agents.length, "agent")}, ${plural(schedules, "schedule")}.`);
}

export async function show(options: FleetOptions): Promise<void> {
  const config = await reportOf(options);
  if (options.json) return printJson(config);
  warnOfConfig({ config });
  const { configPath, fleet, agents } = config;
  const { toYaml } = await import("../../config/yaml/edit.js");
  print(plain(toYaml({ configPath, ...fleet, agents })).trimEnd());
}

export async function schema(_options: unknown, kind = "fleet"): Promise<void> {
  const { jsonSchemaOf } = await import("../../config/json-schema.js");
  await write(jsonLine(jsonSchemaOf(kind === "agent" ? "agent" : "fleet"), 2));
}
