import { isDeepStrictEqual } from "node:util";
import type { ConfigChange } from "../events/fleet.js";
import type { LoadedFleet, ResolvedAgent, Schedule } from "./types.js";

/** The only values that a change shows. Any other may be long, or secret. */
const SHOWN_KEYS = new Set(["interval", "cron", "enabled", "timezone", "catch_up"]);

/** Every difference between two configs. An agent counts as modified whether the change is its own or inherited. */
export function changesBetween(before: LoadedFleet, after: LoadedFleet): ConfigChange[] {
  const changes = changeOf("defaults", "defaults", before.config.fleet.defaults, after.config.fleet.defaults);
  for (const key of ["budget", "retention"] as const)
    changes.push(...changeOf("defaults", key, before.config.fleet[key], after.config.fleet[key]));
  for (const name of new Set([...after.agents.keys(), ...before.agents.keys()])) {
    const [old, current] = [before.agents.get(name)?.config, after.agents.get(name)?.config];
    if (old === current) continue;
    changes.push(...changeOf("agent", name, old && settingsOf(old), current && settingsOf(current)));
    const [oldSchedules, schedules] = [schedulesOf(old), schedulesOf(current)];
    for (const schedule of new Set([...schedules.keys(), ...oldSchedules.keys()])) {
      changes.push(...changeOf("schedule", `${name}/${schedule}`, oldSchedules.get(schedule), schedules.get(schedule)));
    }
  }
  return changes;
}

function changeOf(category: ConfigChange["category"], name: string, before?: object, after?: object): ConfigChange[] {
  if (!before || !after) return before || after ? [{ type: after ? "added" : "removed", category, name }] : [];
  const [old, current] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  const details = [...new Set([...current.keys(), ...old.keys()])]
    .filter((key) => !isDeepStrictEqual(old.get(key), current.get(key)))
    .map((key) => (SHOWN_KEYS.has(key) ? `${key}: ${old.get(key) ?? "unset"} → ${current.get(key) ?? "unset"}` : key))
    .map((key) => (key === "instances" ? "instances.max_concurrent" : key));
  return details.length > 0 ? [{ type: "modified", category, name, details: details.join(", ") }] : [];
}

function settingsOf({ schedules: _schedules, configPath: _configPath, ...settings }: ResolvedAgent): object {
  return settings;
}

function schedulesOf(agent: ResolvedAgent | undefined): Map<string, Schedule> {
  return new Map(Object.entries(agent?.schedules ?? {}));
}
