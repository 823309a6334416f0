import type { KeyPath } from "./data.js";
import { type Data, isData } from "./data.js";
import type { Findings, Reporter } from "./findings.js";
import type { Layer } from "./layer.js";
import { OLDER_SPELLINGS } from "./spellings.js";

/** Brings a layer of agent settings to one spelling, in place, so that it merges with the others key by key. */
export function respellAgent(layer: Layer, findings: Findings): Layer {
  const { data } = layer;
  const report = findings.about(layer);
  respellShared(data, report);
  respell(data, [], "default_prompt", report);
  if (Array.isArray(data.schedules)) data.schedules = schedulesByName(data.schedules, report);
  if (isData(data.schedules)) {
    for (const [name, schedule] of Object.entries(data.schedules)) {
      respell(schedule, ["schedules", name], "cron", report);
    }
  }
  return layer;
}

export function respellFleet(layer: Layer, findings: Findings): Layer {
  const report = findings.about(layer);
  respellShared(layer.data, report);
  if (isData(layer.data.defaults)) respellShared(layer.data.defaults, report, ["defaults"]);
  return layer;
}

function respellShared(data: Data, report: Reporter, at: KeyPath = []): void {
  if ("workspace" in data) report.warn([...at, "workspace"], "is an older spelling of working_directory");
  respell(data, at, "working_directory", report);
  respell(data.docker, [...at, "docker"], "image", report);
}

function respell(data: unknown, at: KeyPath, key: string, report: Reporter): void {
  const older = OLDER_SPELLINGS.get(key);
  if (!older || !isData(data) || !(older in data)) return;
  if (key in data && data[key] !== data[older]) report.warn([...at, older], `is ignored, since ${key} is set too`);
  data[key] ??= data[older];
  delete data[older];
}

function schedulesByName(list: unknown[], report: Reporter): Data {
  const schedules = new Map<string, Data>();
  for (const [index, entry] of list.entries()) {
    const { name, ...schedule } = isData(entry) ? entry : {};
    if (typeof name !== "string" && typeof name !== "number") {
      report.error(["schedules", index], "expected a `name`, since the schedules are a list");
    } else if (schedules.has(String(name)) || name === "__proto__") {
      report.error(["schedules", index, "name"], `the schedule name "${name}" is already taken`);
    } else {
      schedules.set(String(name), schedule);
    }
  }
  return Object.fromEntries(schedules);
}
