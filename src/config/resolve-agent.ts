import type { AgentOutline } from "../events/outline.js";
import { CAPABILITIES, DEFAULT_COMMAND_RUNTIME, DEFAULT_RUNTIME } from "../events/runtime.js";
import { type AgentSettings, agentSchema } from "./agent-schema.js";
import type { KeyPath } from "./data.js";
import { type Data, valueAt } from "./data.js";
import { realPathOf } from "./digests.js";
import { resolvePath, variablesIn } from "./environment.js";
import type { Findings, Reporter } from "./findings.js";
import type { Environment } from "./home.js";
import { type Layer, merge, winningLayer } from "./layer.js";
import { policyOutline } from "./policies.js";
import { resolveSchedule } from "./resolve-schedule.js";
import { respellAgent } from "./respell.js";
import { unenforceableRestriction } from "./restrictions.js";
import type { Side } from "./sides.js";
import { isForWorker, leftToWorkers, withoutCoordination } from "./sides.js";
import type { LoadedAgent, ResolvedAgent } from "./types.js";
import { warnOfUnusedAgentKeys } from "./unused-keys.js";
import { validate } from "./validate.js";
import { checkWorkSource, workSourceOf } from "./work-source.js";

export interface AgentSource {
  defaults: Layer[];
  own: Layer;
  overrides: Layer[];
  fleetPath: string[];
  configPath: string;
  side: Side;
  /** For a caller that records what the result depends on. */
  realPath?: typeof realPathOf;
}

/**
 * Merges first and checks afterwards, so that an override is held to the same rules.
 * Returns undefined if the agent has an error, or is not for this worker.
 */
export function resolveAgent(source: AgentSource, env: Environment, findings: Findings): LoadedAgent | undefined {
  const { own, fleetPath, configPath, side, realPath = realPathOf } = source;
  const errorsBefore = findings.errorsSeen;
  const ownLayers = [own, ...source.overrides].map((layer) => respellAgent(layer, findings));
  const layers = [...source.defaults, ...ownLayers];
  const report = findings.about(own, layers);
  const written = merge(layers);
  const ownData = merge(ownLayers);
  if (ownData.command !== undefined) written.runtime = ownData.runtime ?? DEFAULT_COMMAND_RUNTIME;
  if (side.workerLabels && !isForWorker(written, side.workerLabels)) return undefined;
  const effective = side.workerLabels ? withoutCoordination(written) : written;
  const literal = own.isLiteral ? own.data : Array.isArray(effective.runs_on) ? leftToWorkers(effective) : undefined;
  const settings = validate(agentSchema, effective, env, report, literal);
  if (!settings) return undefined;
  const runsOn = settings.runs_on || undefined;
  if (runsOn && !side.hasCluster) report.error(["runs_on"], "needs `cluster` in the root fleet's file");
  // A worker picks its agents before it fills in any variable.
  if (runsOn && String(written.runs_on) !== String(runsOn))
    report.error(["runs_on"], "expected labels with no variable in them");
  checkProgram(settings, report);
  checkToolRules(settings, report);
  warnOfUnusedAgentKeys(settings, ownData, report);
  const scheduled = Object.entries(settings.schedules ?? {}).filter(([, schedule]) => schedule.work_source);
  for (const [name, { work_source }] of scheduled)
    checkWorkSource(["schedules", name, "work_source"], report, settings.work_source, work_source);
  // The agent's work source may be partial if its schedules supply the rest.
  if (scheduled.length === 0 || workSourceOf(settings.work_source))
    checkWorkSource(["work_source"], report, settings.work_source);

  const directory = settings.working_directory;
  const directoryKey = typeof directory === "object" ? ["working_directory", "root"] : ["working_directory"];
  const baseDir = (winningLayer(layers, directoryKey) ?? own).baseDir;
  // An agent that was given in code has no folder of its own to default to.
  const root = typeof directory === "object" ? directory.root : (directory ?? (own.file && "."));
  const workingDirectory = root && resolvePath(baseDir, root, env);
  const runtime = settings.runtime ?? DEFAULT_RUNTIME;

  const schedules: ResolvedAgent["schedules"] = {};
  const outline: AgentOutline = {
    runtime,
    maxConcurrent: settings.instances?.max_concurrent ?? 1,
    description: writtenText(written, ["description"]),
    model: CAPABILITIES[runtime].actsOn.includes("model") ? writtenText(written, ["model"]) : undefined,
    workingDirectory: runsOn ? undefined : workingDirectory,
    runsOn,
    chat: settings.chat && Object.keys(settings.chat),
    ...policyOutline(settings),
    schedules: [],
  };
  for (const [name, scheduleSettings] of Object.entries(settings.schedules ?? {})) {
    const resolved = resolveSchedule(name, scheduleSettings, settings, report);
    if (!resolved) continue;
    schedules[name] = resolved.schedule;
    outline.schedules.push(resolved.outline);
  }

  const plugins = settings.plugins?.map((plugin) => {
    const entry = typeof plugin === "string" ? { path: plugin } : plugin;
    return { ...entry, type: "local" as const, path: resolvePath(workingDirectory ?? baseDir, entry.path, env) };
  });
  for (const [index, { path }] of (plugins ?? []).entries()) {
    if (!runsOn && !realPath(path))
      report.warn(["plugins", index], `${path} does not exist, and Claude Code will run without it`);
  }
  const qualifiedName = [...fleetPath, settings.name].join(".");
  const resolved = { runtime, working_directory: workingDirectory, plugins, schedules };
  const config: ResolvedAgent = Object.assign(settings, resolved, { configPath, fleetPath, qualifiedName });
  if (settings.hooks || settings.mcp_servers)
    config.filledVariables = variablesIn([effective.hooks, effective.mcp_servers]);

  const restriction = unenforceableRestriction(config);
  if (restriction) report.warn(restriction.key, `jobs of "${qualifiedName}" will not start: ${restriction.reason}`);
  return findings.errorsSeen === errorsBefore ? { config, written, outline } : undefined;
}

export function writtenText(written: Data, path: KeyPath): string | undefined {
  const value = valueAt(written, path);
  return value === undefined ? undefined : String(value);
}

/** To YAML a curly quote is part of the text, and such a rule would match no tool. */
function checkToolRules(settings: AgentSettings, report: Reporter): void {
  for (const key of ["tools", "allowed_tools", "denied_tools"] as const) {
    const index = settings[key]?.findIndex((rule) => /^[“”„‘’]/.test(rule)) ?? -1;
    if (index >= 0) report.error([key, index], `starts with a curly quote. Replace its quotes with straight ones (")`);
  }
}

function checkProgram(settings: AgentSettings, report: Reporter): void {
  const { runtime = DEFAULT_RUNTIME, command, mcp_servers = {} } = settings;
  const { runsCommand } = CAPABILITIES[runtime];
  if (runsCommand && !command?.[0]) {
    report.error(
      ["command"],
      `expected a program and its arguments, such as [git, status], for \`runtime: ${runtime}\``,
    );
  } else if (!runsCommand && command) {
    report.error(["command"], `expected \`runtime: command\` beside it, but the runtime is ${runtime}`);
  }
  for (const [name, server] of Object.entries(mcp_servers)) {
    const needed = (server.type ?? (server.url ? "http" : "stdio")) === "stdio" ? "command" : "url";
    if (!server[needed]) report.error(["mcp_servers", name], `expected a \`${needed}\` for this server`);
  }
}
