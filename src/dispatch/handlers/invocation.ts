import { OWNER_VARIABLE } from "../../adapters/detection/signatures.js";
import { programFault } from "../../adapters/processes/find-program.js";
import type { RunRequest } from "../../adapters/processes/gate.js";
import { RUN_VARIABLE } from "../../adapters/processes/process-table.js";
import { currentNode } from "../../adapters/program/launcher.js";
import { expandArgv, isProbe } from "../../commands/freeze.js";
import type { Submission } from "../../projections/submission.js";
import type { Dispatch } from "../dispatch.js";
import { partyOf } from "../party.js";

/** Holds a callback's command in the pane that the bridge opens for it. */
export const CALLBACK_VARIABLE = "HERDR_DISPATCH_CALLBACK";

const PROBE_SCRIPT = `const fs = require("fs");
const agents_sha256 = fs.existsSync("AGENTS.md") ? require("crypto").hash("sha256", fs.readFileSync("AGENTS.md")) : null;
console.log(JSON.stringify({ cwd: process.cwd(), agents_sha256, read_only: true }));`;

/** The run request for a task's handler or verifier, from the event's frozen payload. */
export function invocationOf(
  dispatch: Dispatch,
  { eventId, payload }: Submission,
  entrypoint: string[],
  runId: string,
  inherited: NodeJS.ProcessEnv,
): RunRequest {
  const cwd = payload.project_cwd;
  const env = {
    ...inherited,
    ...dispatch.leaseEnv,
    ...payload.trigger_env,
    DAG_RUN_ARTIFACTS_DIR: payload.trigger_artifacts_dir ?? undefined,
    HERDR_COMPUTER_HOME: dispatch.source.home,
    HERDR_DISPATCH_EVENT_ID: eventId,
    PWD: cwd,
    [OWNER_VARIABLE]: partyOf(payload.trigger_computer_id, payload.project),
    [RUN_VARIABLE]: runId,
    [CALLBACK_VARIABLE]: undefined,
  };
  return { argv: isProbe(payload) ? [currentNode(), "-e", PROBE_SCRIPT] : expandArgv(entrypoint, payload), cwd, env };
}

/** Why it could not be run, as far as that can be told without running it. */
export function whyNotRunnable({ host }: Dispatch, { argv: [program = ""], cwd, env }: RunRequest): string | undefined {
  if (!host.disk.stat(cwd)?.isDirectory) return `${cwd} is no longer a folder`;
  return programFault(program, cwd, env.PATH);
}
