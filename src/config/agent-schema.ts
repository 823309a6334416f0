import * as z from "zod/mini";
import { RUNTIMES } from "../events/runtime.js";
import { hooks } from "./hook-schema.js";
import { parseSize, SIZE_EXPECTED } from "./size.js";
import { isTimeZone, ZONE_EXPECTED } from "./timing.js";
import {
  anyBlock,
  argv,
  block,
  count,
  dollars,
  duration,
  flag,
  listOf,
  mapOf,
  name,
  nonEmptyText,
  oneOf,
  optionals,
  text,
  textWhere,
  unlessOff,
  variableName,
  wholeNumber,
} from "./values.js";
import { workSource } from "./work-source.js";

/** Set on a schedule, or for all of an agent's schedules, or in `defaults`. */
const runPolicy = {
  timezone: textWhere(isTimeZone, ZONE_EXPECTED),
  catch_up: oneOf(["once", "skip"]),
  timeout: duration,
};

const schedule = block(
  optionals({
    type: oneOf(["interval", "cron", "webhook", "chat"]),
    interval: duration,
    cron: text,
    prompt: text,
    enabled: flag,
    resume_session: flag,
    outputToFile: flag,
    work_source: workSource,
    ...runPolicy,
  }),
);

/** These reach the host, so only the fleet's own file may set them. */
export const FLEET_DOCKER_KEYS = {
  image: textWhere((value) => /^[^\s-]\S*$/.test(value), "expected the name of an image"),
  network: oneOf(["none", "bridge", "host"]),
  user: text,
  volumes: listOf(text),
  env: mapOf(text),
  ports: listOf(text),
  host_config: anyBlock,
};

// No key has a default here. One that was filled in before merging would override the fleet's.
export const docker = block(
  optionals({
    enabled: flag,
    ephemeral: flag,
    memory: text,
    max_containers: count,
    workspace_mode: oneOf(["rw", "ro"]),
    cpu_shares: count,
    cpu_period: count,
    cpu_quota: count,
    pids_limit: count,
    tmpfs: listOf(text),
    labels: mapOf(text),
    ...FLEET_DOCKER_KEYS,
  }),
);

const mcpServer = block(
  optionals({
    type: oneOf(["stdio", "sse", "http"]),
    command: text,
    args: listOf(text),
    env: mapOf(text),
    url: text,
    headers: mapOf(text),
    timeout: count,
    alwaysLoad: flag,
  }),
);

const pathOr = <Block extends z.ZodMiniType>(longForm: Block) => z.union([nonEmptyText, longForm], "expected a path");

export const workingDirectory = pathOr(
  block({ root: nonEmptyText, ...optionals({ auto_clone: flag, clone_depth: count, default_branch: text }) }),
);

const plugin = pathOr(block({ path: nonEmptyText, ...optionals({ type: oneOf(["local"]), skipMcpDiscovery: flag }) }));

/** What an agent may inherit from `defaults`. */
export const inheritable = optionals({
  runtime: oneOf(RUNTIMES),
  working_directory: workingDirectory,
  workspace_claim: oneOf(["shared", "exclusive", "off"]),
  model: nonEmptyText,
  system_prompt: text,
  max_turns: count,
  permission_mode: oneOf(["default", "acceptEdits", "bypassPermissions", "plan", "dontAsk", "auto", "delegate"]),
  tools: listOf(text),
  allowed_tools: listOf(text),
  denied_tools: listOf(text),
  setting_sources: listOf(oneOf(["user", "project", "local"])),
  mcp_servers: mapOf(mcpServer),
  plugins: listOf(plugin),
  pass_env: listOf(variableName, "expected a list of variable names, such as [GITHUB_TOKEN]"),
  instances: block(optionals({ max_concurrent: count })),
  session: block(optionals({ max_turns: count, timeout: duration, model: text })),
  docker,
  hooks,
  metadata_file: nonEmptyText,
  max_output: textWhere((value) => parseSize(value) !== undefined, SIZE_EXPECTED),
  budget: unlessOff(block(optionals({ per_job: dollars, per_day: dollars }))),
  retry: unlessOff(
    block({
      max_attempts: wholeNumber(1, 100),
      ...optionals({ delay: duration, max_delay: duration, exit_codes: listOf(wholeNumber(1, 255)) }),
    }),
  ),
  backoff: unlessOff(block(optionals({ after: count, delay: duration, max_delay: duration }))),
  work_source: workSource,
  runs_on: unlessOff(listOf(name, "expected a list of labels, such as [linux], or off")),
  ...runPolicy,
});

export const agentSchema = block({
  name,
  ...inheritable,
  ...optionals({
    description: text,
    default_prompt: text,
    command: argv,
    schedules: mapOf(schedule),
    repo: text,
    identity: block(optionals({ name: text, role: text, personality: text })),
    chat: block(optionals({ discord: anyBlock, slack: anyBlock })),
  }),
});

export type AgentSettings = z.output<typeof agentSchema>;
export type ScheduleSettings = z.output<typeof schedule>;
