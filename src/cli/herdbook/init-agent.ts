import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { agentSchema } from "../../config/agent-schema.js";
import { findConfig } from "../../config/discover.js";
import { loadFleet } from "../../config/load.js";
import { validate } from "../../config/validate.js";
import { toYaml, withAgentEntry } from "../../config/yaml/edit.js";
import { FleetManagerError, InvalidArgumentError } from "../../errors/base.js";
import { CAPABILITIES, DEFAULT_RUNTIME, type Runtime } from "../../events/runtime.js";
import { findEngine } from "../../runtimes/containers/engine.js";
import { plain, print, printJson } from "../shared/terminal.js";
import { warn } from "./support/open.js";

interface InitAgentOptions {
  config?: string;
  description?: string;
  runtime?: Runtime;
  permissionMode?: string;
  docker?: boolean;
  discord?: boolean;
  slack?: boolean;
  force?: boolean;
  json?: boolean;
}

const SCHEDULE_HINT = `
# schedules:
#   weekday-mornings:
#     cron: "0 9 * * MON-FRI"
`;

export async function initAgent(options: InitAgentOptions, name?: string): Promise<void> {
  if (name === undefined) throw new InvalidArgumentError("Name the agent, as in `herdbook init agent reviewer`.");
  const settings = settingsFor(name, options);
  const configPath = findConfig(options.config);
  const entry = `agents/${name}.yaml`;
  const agentPath = join(dirname(configPath), entry);
  if (existsSync(agentPath) && !options.force)
    throw new FleetManagerError(`${agentPath} already exists. --force overwrites it.`);
  // A config that does not load yet can still be added to.
  const existingPath = (await loadFleet(configPath).catch(() => undefined))?.agents.get(name)?.config.configPath;
  if (existingPath && existingPath !== agentPath)
    throw new FleetManagerError(`The fleet already has an agent named "${name}", in ${existingPath}.`);

  const fleetText = withAgentEntry({ path: configPath, text: readFileSync(configPath, "utf8") }, entry);
  mkdirSync(dirname(agentPath), { recursive: true });
  writeFileSync(agentPath, toYaml(settings) + SCHEDULE_HINT);
  if (fleetText) writeFileSync(configPath, fleetText);
  else
    warn(
      `The layout of ${configPath} could not be kept, so it is unchanged. Add \`- path: ${entry}\` under its agents.`,
    );
  if (options.docker && !findEngine(process.env))
    warn("Neither `docker` nor `podman` is on PATH, and this agent's jobs need one");
  if (options.discord || options.slack) warn("--discord and --slack are herdctl flags that herdbook does not act on");
  if (options.json) return printJson({ success: true, agentPath, configPath, isListed: fleetText !== undefined });
  print(plain(`Wrote ${agentPath}\n\n  herdbook trigger ${name}   runs it`));
}

function settingsFor(name: string, { description, runtime, permissionMode, docker }: InitAgentOptions) {
  const work = CAPABILITIES[runtime ?? DEFAULT_RUNTIME].runsCommand
    ? { command: ["echo", `Hello from ${name}`] }
    : { prompt: "Read this project and say what it is for." };
  const given = {
    name,
    description,
    runtime,
    permission_mode: permissionMode,
    docker: docker === undefined ? undefined : { enabled: docker },
  };
  const settings = Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined));
  const error = (path: readonly unknown[], message: string) => {
    throw new InvalidArgumentError(`${path.join(".")}: ${message}.`);
  };
  validate(agentSchema, settings, {}, { error, warn() {} }, settings);
  return { ...settings, working_directory: "..", ...work };
}
