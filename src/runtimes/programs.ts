import type { JobStarted } from "../events/job.js";
import type { Runtime } from "../events/runtime.js";
import { claudeCli, claudeSdk } from "./claude/program.js";
import { codex } from "./codex/program.js";
import { command } from "./command/program.js";
import { herdctlProtocol } from "./imported-output.js";
import type { AgentProgram, Protocol } from "./program.js";

/** How each runtime is run. What each can do is in `CAPABILITIES`. */
export const PROGRAMS: Record<Runtime, AgentProgram> = { sdk: claudeSdk, cli: claudeCli, codex, command };

/** How to read a job's stdout. Undefined if it is plain text. */
export function protocolOf({ runtime, imported }: JobStarted): Protocol | undefined {
  return imported ? herdctlProtocol : PROGRAMS[runtime].protocol;
}
