import { basename, dirname } from "node:path";
import type * as z from "zod/mini";
import { ConfigurationError, invalidConfig } from "../errors/config.js";
import { FLEET_DOCKER_KEYS } from "./agent-schema.js";
import { checkCluster } from "./cluster.js";
import { isData, valueAt } from "./data.js";
import { findConfig } from "./discover.js";
import { dotenvPathOf, resolvePath } from "./environment.js";
import { ConfigFiles, type FileAccess } from "./files.js";
import { Findings, type Reporter } from "./findings.js";
import { agentReference, type FleetConfig, fleetReference, fleetSchema } from "./fleet-schema.js";
import type { Environment } from "./home.js";
import { type Layer, merge, winningLayer, within } from "./layer.js";
import { resolveAgent } from "./resolve-agent.js";
import { respellFleet } from "./respell.js";
import { unenforceableRestriction } from "./restrictions.js";
import type { Side } from "./sides.js";
import { leftToWorkers, withoutCoordination } from "./sides.js";
import { readTextFile } from "./text-file.js";
import type { LoadedAgent, LoadedFleet } from "./types.js";
import { resembles } from "./unknown-key.js";
import { warnOfUnusedFleetKeys } from "./unused-keys.js";
import { validate } from "./validate.js";
import { isName, NAME_EXPECTED } from "./values.js";

/**
 * Loads a fleet with its agents and sub-fleets, or throws one error that lists every fault. It uses no cache.
 * With labels, it is the fleet as a worker that has them runs it.
 */
export async function loadFleet(
  path?: string,
  processEnv: Environment = process.env,
  workerLabels?: string[],
): Promise<LoadedFleet> {
  return loadFiles(
    findConfig(path),
    processEnv,
    { read: readTextFile, parseOnce: (_, parse) => parse() },
    workerLabels,
  );
}

export async function loadFiles(
  configPath: string,
  processEnv: Environment,
  access: FileAccess,
  workerLabels?: string[],
): Promise<LoadedFleet> {
  const files = new ConfigFiles(access);
  const dotenv = await files.readDotenv(dotenvPathOf(configPath));
  const file = files.readLayer(configPath);
  if ("fault" in file) throw invalidConfig([{ file: configPath, path: "", message: file.fault }], configPath);

  const side = { hasCluster: file.data.cluster !== undefined, workerLabels };
  const loader = new Loader({ ...dotenv, ...processEnv }, configPath, files, side);
  const root = loader.readFleet(file, [], []);
  if (root) loader.loadMembers(root, []);
  const { agents, findings } = loader;
  if (root) checkWholeFleet(root.settings, [...agents.values()], side, findings.about(root.file));
  findings.throwErrors(configPath);

  const resolved = Array.from(agents.values(), ({ config }) => config);
  const config = {
    fleet: root?.settings ?? {},
    agents: resolved,
    configPath,
    configDir: dirname(configPath),
    warnings: findings.warnings,
  };
  return { config, agents, dotenv, ...files.recorded(), defaults: root?.defaults ?? [] };
}

function checkWholeFleet(settings: FleetConfig, agents: LoadedAgent[], side: Side, report: Reporter): void {
  if (settings.cluster) checkCluster(settings.cluster, report);
  if (agents.length === 0)
    report.warn([], side.workerLabels ? "has no agent whose runs_on this worker's labels meet" : "has no agents");
  for (const { config } of settings.budget ? agents : []) {
    const fault = !unenforceableRestriction(config) && unenforceableRestriction(config, settings);
    if (fault) report.warn(fault.key, `jobs of "${config.qualifiedName}" will not start: ${fault.reason}`);
  }
  const withWebhook = agents.find(({ outline }) => outline.schedules.some(({ type }) => type === "webhook"));
  if (withWebhook && !settings.webhooks?.enabled) {
    const schedules = `the webhook schedules of "${withWebhook.config.qualifiedName}"`;
    report.warn(["webhooks", "enabled"], `is not set, so ${schedules} run only when triggered by name`);
  }
}

interface Fleet {
  file: Layer;
  layers: Layer[];
  settings: FleetConfig;
  /** The inherited defaults and its own, lowest priority first. */
  defaults: Layer[];
}

class Loader {
  readonly agents = new Map<string, LoadedAgent>();
  readonly findings = new Findings();
  readonly #fleetFiles: Set<string>;

  constructor(
    private readonly env: Environment,
    private readonly rootPath: string,
    private readonly files: ConfigFiles,
    private readonly side: Side,
  ) {
    this.#fleetFiles = new Set([files.realPath(rootPath) ?? rootPath]);
  }

  readFleet(file: Layer, overrides: Layer[], inherited: Layer[]): Fleet | undefined {
    const layers = [file, ...overrides].map((layer) => respellFleet(layer, this.findings));
    const report = this.findings.about(file, layers);
    const written = merge(layers);
    // An entry's variables are filled in after its own merge, which may override them.
    for (const key of ["agents", "fleets"]) {
      const entries = written[key];
      if (Array.isArray(entries)) written[key] = entries.map((entry) => (isData(entry) ? {} : entry));
    }
    const effective = this.side.workerLabels ? withoutCoordination(written) : written;
    // In a cluster, each agent's `runs_on` decides which machine fills in these variables.
    const literal = this.side.hasCluster
      ? { ...leftToWorkers(effective), defaults: isData(effective.defaults) && leftToWorkers(effective.defaults) }
      : undefined;
    const checked = validate(fleetSchema, effective, this.env, report, literal);
    if (!checked) return undefined;
    const { agents: _agents, fleets: _fleets, ...settings } = checked;
    warnOfUnusedFleetKeys(settings, report);
    const isolation = layers.flatMap((layer) =>
      layer.data.docker ? { ...layer, data: { docker: layer.data.docker } } : [],
    );
    const defaults = [...inherited, ...isolation, ...layers.flatMap((layer) => within(layer, ["defaults"]))];
    return { file, layers, settings, defaults };
  }

  loadMembers(fleet: Fleet, fleetPath: string[]): void {
    for (const entry of entriesOf(fleet, "agents")) this.#loadAgent(entry, fleet, fleetPath);
    const siblings = new Set<string>();
    for (const entry of entriesOf(fleet, "fleets")) this.#loadSubFleet(entry, fleet, fleetPath, siblings);
  }

  #loadAgent(entry: Layer, { defaults }: Fleet, fleetPath: string[]): void {
    const isInline = !refersToFile(entry);
    const own = isInline ? entry : this.#follow(entry, agentReference)?.file;
    if (!own) return;
    const overrides = isInline ? [] : within(entry, ["overrides"], own.baseDir);
    if (!isInline) this.#refuseFleetDockerKeys(own);
    const configPath = own.file?.path ?? this.rootPath;
    const agent = resolveAgent(
      { defaults, own, overrides, fleetPath, configPath, side: this.side, realPath: this.files.realPath },
      this.env,
      this.findings,
    );
    if (!agent) return;
    const { qualifiedName } = agent.config;
    const existing = this.agents.get(qualifiedName)?.config;
    if (existing)
      this.findings.about(entry).error([], `"${qualifiedName}" already names an agent, in ${existing.configPath}`);
    else this.agents.set(qualifiedName, agent);
  }

  #loadSubFleet(entry: Layer, parent: Fleet, fleetPath: string[], siblings: Set<string>): void {
    const report = this.findings.about(entry);
    const target = this.#follow(entry, fleetReference);
    if (!target) return;
    const { file, reference, path } = target;
    const realPath = this.files.realPath(path) ?? path;
    if (this.#fleetFiles.has(realPath)) {
      report.error(
        ["path"],
        `${path} is already part of this fleet. A fleet file can be used once, and not in a cycle`,
      );
      return;
    }
    this.#fleetFiles.add(realPath);
    const fleet = this.readFleet(file, within(entry, ["overrides"], file.baseDir), parent.defaults);
    if (!fleet) return;
    for (const key of ["budget", "retention", "cluster"] as const) {
      if (fleet.settings[key])
        this.findings.about(file, fleet.layers).error([key], "only the root fleet's file may set it");
    }
    for (const key of ["web", "webhooks"] as const) {
      if (fleet.settings[key]?.enabled)
        this.findings.about(file, fleet.layers).warn([key], "counts only in the root fleet's file");
    }
    const name = reference.name ?? fleet.settings.fleet?.name ?? basename(file.baseDir);
    if (!isName(name) || siblings.has(name)) {
      const fault = siblings.has(name) ? "another sub-fleet has that name" : NAME_EXPECTED;
      report.error([], `the sub-fleet is named "${name}": ${fault}. Give this entry a \`name\` of its own`);
      return;
    }
    siblings.add(name);
    this.loadMembers(fleet, [...fleetPath, name]);
  }

  /** Reads the file that an entry's `path` names. */
  #follow<Reference extends { path: string }>(entry: Layer, schema: z.ZodMiniType<Reference>) {
    const report = this.findings.about(entry);
    const written = isData(entry.data.overrides) ? { ...entry.data, overrides: {} } : entry.data;
    const reference = validate(schema, written, this.env, report);
    if (!reference) return undefined;
    const path = resolvePath(entry.baseDir, reference.path, this.env);
    try {
      const file = this.files.readLayer(path);
      return "fault" in file ? void report.error(["path"], `${path} ${file.fault}`) : { reference, path, file };
    } catch (error) {
      if (!(error instanceof ConfigurationError)) throw error;
      return void this.findings.add(...error.validationErrors);
    }
  }

  #refuseFleetDockerKeys(agentFile: Layer): void {
    if (!agentFile.data.docker) return;
    for (const key of [...Object.keys(FLEET_DOCKER_KEYS), "base_image"]) {
      if (valueAt(agentFile.data, ["docker", key]) === undefined) continue;
      const remedy = "set it in the fleet's file, under defaults.docker or this agent's overrides";
      this.findings
        .about(agentFile)
        .error(["docker", key], `an agent's own file may not widen its container: ${remedy}`);
    }
  }
}

/** Also true for an entry with no name and a misspelt `path`, so that its error suggests that key. */
function refersToFile({ data }: Layer): boolean {
  if ("path" in data || "overrides" in data) return true;
  return !("name" in data) && Object.keys(data).some((key) => resembles("path", key));
}

function entriesOf({ layers }: Fleet, key: "agents" | "fleets"): Layer[] {
  const layer = winningLayer(layers, [key]);
  return layer ? (layer.data[key] as unknown[]).flatMap((_, index) => within(layer, [key, index])) : [];
}
