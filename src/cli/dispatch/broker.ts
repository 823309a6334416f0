import { text } from "node:stream/consumers";
import { ask, SocketUnavailableError } from "../../adapters/line-socket.js";
import { resolvePath } from "../../config/environment.js";
import { DEFAULT_SOCKET } from "../../config/projects/source.js";
import { readTextFile } from "../../config/text-file.js";
import type { Dispatch } from "../../dispatch/dispatch.js";
import { InvalidArgumentError } from "../../errors/base.js";
import { ConfigurationError } from "../../errors/config.js";
import { jsonLine, write } from "../shared/terminal.js";
import { world } from "../shared/world.js";
import { type DispatchOptions, open } from "./open.js";

interface BrokerOptions extends DispatchOptions {
  socket?: string;
  prompt?: string;
  promptFile?: string;
  cwd?: string;
  agentArg?: string[];
}

/** Longer than the longest operation, which is a wait of an hour. */
const TIMEOUT_MS = 3_700_000;

export const handlerFor = (operation: string) => async (options: BrokerOptions) => {
  const { config: _config, socket: _socket, promptFile: _promptFile, agentArg, cwd, ...flags } = options;
  // The other options are the request's parameters, which are in snake case.
  const named = Object.entries(flags).map(([flag, value]) => [
    flag.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`),
    value,
  ]);
  const own = operation === "dispatch" && {
    agent_args: agentArg,
    cwd: resolvePath(".", cwd ?? ".", process.env),
    prompt: await promptOf(options),
  };
  await write(jsonLine(await perform(options, operation, { ...Object.fromEntries(named), ...own }), 2));
};

/**
 * A running daemon is always asked, so that its allowed roots apply. Without one, this process does the same work on
 * the same ledger.
 */
async function perform(options: BrokerOptions, op: string, params: object): Promise<object> {
  const request = (socket: string) =>
    ask("broker", resolvePath(".", socket, process.env), { id: op, op, params }, TIMEOUT_MS);
  const isAbsent = (error: unknown) => error instanceof SocketUnavailableError && error.isAbsent;
  if (world.fixture) return performHere(await open(options, `broker ${op}`), op, params);
  const named = options.socket ?? process.env.HERDR_DISPATCH_SOCKET;
  if (named) return request(named);
  const dispatch = await open(options, `broker ${op}`).catch((error) =>
    error instanceof ConfigurationError ? error : Promise.reject(error),
  );
  // The registry did not load, but a client may have access to just the socket, so try the default one.
  if (dispatch instanceof ConfigurationError)
    return request(DEFAULT_SOCKET).catch((error) => Promise.reject(isAbsent(error) ? dispatch : error));
  return request((await dispatch.fileSettings()).adoption.registry.socket).catch(async (error) => {
    if (!isAbsent(error)) throw error;
    return performHere(dispatch, op, params);
  });
}

async function performHere(dispatch: Dispatch, op: string, params: object): Promise<object> {
  return new (await import("../../dispatch/broker/broker.js")).Broker(dispatch).perform(op, params);
}

async function promptOf({ prompt, promptFile }: BrokerOptions): Promise<string> {
  if (promptFile === undefined) return prompt ?? text(process.stdin);
  if (prompt !== undefined) throw new InvalidArgumentError("Give --prompt or --prompt-file, and not both.");
  const content = readTextFile(promptFile);
  if ("fault" in content) throw new InvalidArgumentError(`${promptFile} ${content.fault}.`);
  return content.text;
}
