import { isSameJson } from "../commands/configure.js";
import type { ConfigChange } from "../events/fleet.js";
import { type Data, isData, valueAt } from "./data.js";
import type { Environment } from "./home.js";
import type { LoadedAgent, LoadedFleet, ResolvedAgent } from "./types.js";

/** The only values that a change shows. Any other may be long, or secret. */
const SHOWN_KEYS = new Set(["interval", "cron", "enabled", "timezone", "catch_up"]);
/** Any other name may be a line of a key that was pasted without quotes. */
const SHOWN_VARIABLE = /^(?:[A-Z_][A-Z0-9_]*|[a-z_]+)$/;

/** Every difference between two configs. An agent counts as modified whether the change is its own or inherited. */
export function changesBetween(before: LoadedFleet, after: LoadedFleet, processEnv: Environment): ConfigChange[] {
  const changes = [
    // The API has three categories, so `defaults` stands for all that belongs to the whole fleet.
    ...changesIn("defaults", before.config.fleet, after.config.fleet).map(withRestartNote),
    ...dotenvChange(before.dotenv, after.dotenv, processEnv),
  ];
  for (const name of new Set([...after.agents.keys(), ...before.agents.keys()])) {
    const [old, current] = [before.agents.get(name), after.agents.get(name)];
    if (old !== current) changes.push(...agentChanges(name, old, current));
  }
  return changes;
}

function withRestartNote(change: ConfigChange): ConfigChange {
  if (change.name !== "web") return change;
  return { ...change, details: [change.details, "takes effect at the next start"].filter(Boolean).join("; ") };
}

function agentChanges(name: string, before?: LoadedAgent, after?: LoadedAgent): ConfigChange[] {
  const changes = [
    ...changeOf("agent", name, before && settingsOf(before.config), after && settingsOf(after.config)),
    ...changesIn("schedule", before?.config.schedules, after?.config.schedules, `${name}/`),
  ];
  // The same settings give another outline when the machine's time zone has changed.
  return changes.length > 0 ? changes : changeOf("agent", name, before?.outline, after?.outline);
}

function changesIn(category: ConfigChange["category"], before: Data = {}, after: Data = {}, prefix = "") {
  return changedKeys(before, after).flatMap((key) =>
    changeOf(category, prefix + key, valueAt(before, [key]), valueAt(after, [key])),
  );
}

function changeOf(category: ConfigChange["category"], name: string, before: unknown, after: unknown): ConfigChange[] {
  if (before === undefined || after === undefined)
    return [{ type: after === undefined ? "removed" : "added", category, name }];
  if (!isData(before) || !isData(after)) return [{ type: "modified", category, name }];
  const details = changedKeys(before, after)
    .map((key) => (SHOWN_KEYS.has(key) ? `${key}: ${before[key] ?? "unset"} → ${after[key] ?? "unset"}` : key))
    .map((key) => (key === "instances" ? "instances.max_concurrent" : key));
  return details.length > 0 ? [{ type: "modified", category, name, details: details.join(", ") }] : [];
}

function dotenvChange(before: Environment, after: Environment, processEnv: Environment): ConfigChange[] {
  const names = changedKeys(before, after).map((name) => {
    if (!SHOWN_VARIABLE.test(name)) return "another variable";
    return processEnv[name] === undefined ? name : `${name}, which the environment overrides`;
  });
  const details = [...new Set(names)].join("; ");
  return details ? [{ type: "modified", category: "defaults", name: ".env", details }] : [];
}

function changedKeys(before: Data, after: Data): string[] {
  const keys = new Set([...Object.keys(after), ...Object.keys(before)]);
  return [...keys].filter((key) => !isSameJson(valueAt(before, [key]), valueAt(after, [key])));
}

function settingsOf({ schedules: _schedules, configPath: _configPath, ...settings }: ResolvedAgent): Data {
  return settings;
}
