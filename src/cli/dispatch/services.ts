import { Herdr } from "../../adapters/herdr/client.js";
import { ensureServer } from "../../adapters/herdr/server.js";
import { findProgram } from "../../adapters/processes/find-program.js";
import { canonicalPath } from "../../adapters/workspaces.js";
import { pause, systemClock } from "../../common/clock.js";
import { withoutRepeats } from "../../common/without-repeats.js";
import { resolvePath } from "../../config/environment.js";
import type { Dispatch } from "../../dispatch/dispatch.js";
import { adoptOnFirstUse } from "../../dispatch/settings/adoption.js";
import { keepDriving, pump as pumpOnce, watch as watchAll } from "../../dispatch/supervise.js";
import { InvalidArgumentError } from "../../errors/base.js";
import { DispatchError } from "../../errors/dispatch.js";
import { jsonLine, neverBlockOnTerminal, print, printJson } from "../shared/terminal.js";
import { reportFailure } from "./failure.js";
import { type DispatchOptions, interruption, open } from "./open.js";

const SERVER_POLL_MS = 5000;

async function openActive(options: DispatchOptions, command: string): Promise<Dispatch> {
  const dispatch = await open(options, command);
  await adoptOnFirstUse(dispatch);
  return dispatch;
}

function printingChanges(): (view: object) => void {
  const printIfNew = withoutRepeats<string>(print);
  return (view) => printIfNew(jsonLine(view).trimEnd());
}

export async function pump(options: DispatchOptions): Promise<void> {
  printJson(await pumpOnce(await openActive(options, "pump")));
}

export async function watch(options: DispatchOptions): Promise<void> {
  neverBlockOnTerminal();
  const [dispatch, stop, show] = [await openActive(options, "watch"), interruption(), printingChanges()];
  const loop = { signal: stop.signal, onError: reportFailure };
  await watchAll(dispatch, loop, show).finally(() => stop.abort());
}

interface DaemonOptions extends DispatchOptions {
  socket?: string;
  stateDir?: string;
  herdrSocket?: string;
  allowedRoot?: string[];
}

export async function daemon(options: DaemonOptions): Promise<void> {
  const [{ Broker }, { serve }] = await Promise.all([
    import("../../dispatch/broker/broker.js"),
    import("../../dispatch/broker/server.js"),
  ]);
  const dispatch = await openActive(options, "daemon");
  const { socket } = dispatch.registry;
  const absolute = (path: string) => canonicalPath(resolvePath(".", path, process.env));
  const pinned = [
    ["--socket", options.socket, socket],
    ["--state-dir", options.stateDir, dispatch.stateDir],
    ["--herdr-socket", options.herdrSocket, new Herdr(systemClock, process.env).socket],
  ] as const;
  for (const [flag, given, expected] of pinned) {
    if (given !== undefined && absolute(given) !== absolute(expected))
      throw new InvalidArgumentError(`${flag} must be ${expected}, which every other command uses.`);
  }
  const loop = { signal: interruption().signal, onError: reportFailure };
  const close = await serve(dispatch, new Broker(dispatch, options.allowedRoot?.map(absolute)), socket);
  printJson({ listening: socket, pid: process.pid });
  const exitCode = await keepDriving(dispatch, loop).then(() => 0, reportFailure);
  close();
  // A client's `wait` would otherwise keep this process alive for up to an hour.
  process.exit(exitCode);
}

export async function watchServer({ binary, once }: { binary?: string; once?: boolean }): Promise<number> {
  const [herdr, show] = [new Herdr(systemClock, process.env), printingChanges()];
  const program = () => {
    const found = binary ?? findProgram("herdr", process.env.PATH);
    if (!found) throw new DispatchError("herdr_unavailable", "`herdr` is not on PATH. Name it with --binary.");
    return found;
  };
  const checkServer = async () => {
    const launched = await ensureServer(herdr, program, process.env);
    show({ socket: herdr.socket, launched });
    return launched ? 1 : 0;
  };
  if (once) return checkServer();
  for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => process.exit(0));
  for (; ; await pause(systemClock, SERVER_POLL_MS)) await checkServer().catch(reportFailure);
}

export async function install(options: DispatchOptions & { dryRun?: boolean }): Promise<void> {
  const { install: installServices } = await import("../../dispatch/install.js");
  printJson(await installServices(await open(options, "install"), { isDryRun: options.dryRun }));
}
