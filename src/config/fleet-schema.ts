import type * as z from "zod/mini";
import { docker, inheritable, workingDirectory } from "./agent-schema.js";
import { cluster } from "./cluster.js";
import { isTimeZone, ZONE_EXPECTED } from "./timing.js";
import {
  anyBlock,
  block,
  count,
  dollars,
  duration,
  flag,
  listOf,
  name,
  nonEmptyText,
  oneOf,
  optionals,
  text,
  textWhere,
  variableName,
  wholeNumber,
} from "./values.js";

export const agentReference = block({ path: nonEmptyText, ...optionals({ overrides: anyBlock }) });
export const fleetReference = block({ path: nonEmptyText, ...optionals({ name, overrides: anyBlock }) });

/** The entries of `agents` and `fleets` are checked one by one, as they are loaded. */
export const fleetSchema = block(
  optionals({
    version: count,
    fleet: block(optionals({ name: text, description: text })),
    defaults: block(inheritable),
    agents: listOf(anyBlock, "expected a list of agents, each `- path: FILE` or `- name: NAME` with its settings"),
    fleets: listOf(anyBlock, "expected a list of sub-fleets, each `- path: FILE`"),
    docker,
    budget: block({ per_day: dollars, ...optionals({ timezone: textWhere(isTimeZone, ZONE_EXPECTED) }) }),
    retention: block({ job_output: duration }),
    working_directory: workingDirectory,
    web: block(
      optionals({
        enabled: flag,
        port: wholeNumber(0, 65_535),
        host: nonEmptyText,
        session_expiry_hours: count,
        open_browser: flag,
        tool_results: flag,
        message_grouping: oneOf(["separate", "grouped"]),
      }),
    ),
    webhooks: block(
      optionals({ enabled: flag, port: wholeNumber(0, 65_535), host: nonEmptyText, secret_env: variableName }),
    ),
    chat: anyBlock,
    cluster,
  }),
);

export type FleetConfig = Omit<z.output<typeof fleetSchema>, "agents" | "fleets">;
