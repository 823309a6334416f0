import { join } from "node:path";
import { networkVariablesOf } from "../../adapters/network-variables.js";
import { bestEffort } from "../../store/cache-file.js";
import { checksum } from "../../store/commit-line.js";
import { readJsonFile, writeJsonFile } from "../../store/json-file.js";
import type { Dispatch } from "../dispatch.js";

// For a built-in role, any process may be the one that runs a handler. So the handler gets the basic variables of the
// event's submitter, which are kept in a file, since no variable's value may enter the ledger.

const BASIC_VARIABLE = /^(?:PATH|HOME|USER|LOGNAME|SHELL|TERM|TMPDIR|TZ|LANG|LC_\w+|XDG_\w+|SSH_AUTH_SOCK)$/;

export function keepEnvironment(dispatch: Dispatch, eventId: string): void {
  writeJsonFile(dispatch.host.disk, pathOf(dispatch, eventId), basicPartOf(dispatch.env));
}

/** An event that was imported from the original herdr-dispatch has none stored, and gets this process's. */
export function submittersEnvironment(dispatch: Dispatch, eventId: string): NodeJS.ProcessEnv {
  const kept = readJsonFile<NodeJS.ProcessEnv>(dispatch.host.disk, pathOf(dispatch, eventId));
  return kept?.value ?? basicPartOf(dispatch.env);
}

export function forgetEnvironment(dispatch: Dispatch, eventId: string): void {
  bestEffort(() => dispatch.host.disk.remove(pathOf(dispatch, eventId)));
}

function pathOf({ stateDir }: Dispatch, eventId: string): string {
  return join(stateDir, "environments", checksum(eventId));
}

function basicPartOf(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  const basic = Object.entries(env).filter(([name]) => BASIC_VARIABLE.test(name));
  return { ...Object.fromEntries(basic), ...networkVariablesOf(env) };
}
