import { Herdr } from "../../adapters/herdr/client.js";
import { ensureServer } from "../../adapters/herdr/server.js";
import { findProgram } from "../../adapters/processes/find-program.js";
import { canonicalPath } from "../../adapters/workspaces.js";
import { resolvePath } from "../../config/environment.js";
import type { Dispatch } from "../../dispatch/dispatch.js";
import type { Driver } from "../../dispatch/driver.js";
import { adoptOnFirstUse } from "../../dispatch/settings/adoption.js";
import { keepDriving, keepRoles, pump as pumpOnce, type RoleRound, standingOf } from "../../dispatch/supervise.js";
import { InvalidArgumentError } from "../../errors/base.js";
import { DispatchError } from "../../errors/dispatch.js";
import { pause, systemClock } from "../../store/clock.js";
import { jsonLine, neverBlockOnTerminal, print } from "../terminal.js";
import { reportFailure } from "./failure.js";
import { answer, type DispatchOptions, interruption, open } from "./open.js";

const SERVER_LOOK_MS = 5000;

async function openActive(options: DispatchOptions, command: string): Promise<Dispatch> {
  const dispatch = await open(options, command);
  await adoptOnFirstUse(dispatch);
  return dispatch;
}

function printingChanges(): (line: string) => void {
  let last = "";
  return (line) => {
    if (line !== last) print(line.trimEnd());
    last = line;
  };
}

export async function pump(options: DispatchOptions): Promise<void> {
  await answer(await pumpOnce(await openActive(options, "pump")));
}

export async function watch(options: DispatchOptions): Promise<void> {
  neverBlockOnTerminal();
  const [dispatch, stop, show] = [await openActive(options, "watch"), interruption(), printingChanges()];
  let [roles, driver]: [RoleRound | undefined, Driver | undefined] = [undefined, undefined];
  const report = () => roles && driver && show(jsonLine(watchView(dispatch, roles, driver)));
  const onRound = (round: RoleRound) => {
    roles = round;
    driver?.wake();
  };
  const onLook = (own: Driver) => {
    driver = own;
    report();
  };
  const loops = [
    keepRoles(dispatch, stop.signal, onRound, reportFailure),
    keepDriving(dispatch, stop.signal, onLook, reportFailure),
  ];
  await Promise.all(loops).finally(() => stop.abort());
}

function watchView(dispatch: Dispatch, roles: RoleRound, driver: Driver) {
  const { computer, projects } = dispatch.registry;
  const unlessFault = <Value>(found: Value | DispatchError) => (found instanceof DispatchError ? undefined : found);
  const faultOf = (name: string, found = roles.get(name)) =>
    found instanceof DispatchError ? `${found.code}: ${found.message}` : undefined;
  const [ensured, seen] = [unlessFault(roles.get(computer.name)), unlessFault(driver.courier.seen.get(computer.name))];
  const { state: delivery, ...standing } = standingOf(dispatch, driver);
  return {
    name: computer.name,
    pane: seen?.agent?.pane_id ?? null,
    status: seen?.status ?? null,
    created: ensured?.created ?? false,
    error: faultOf(computer.name),
    delivery,
    ...standing,
    managed_projects: projects.map(({ id }) => id),
    project_errors: Object.fromEntries(projects.map(({ id, role }) => [id, faultOf(role.name)])),
  };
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
  const stop = interruption();
  const close = await serve(dispatch, new Broker(dispatch, options.allowedRoot?.map(absolute)), socket);
  await answer({ listening: socket, pid: process.pid });
  const exitCode = await keepDriving(dispatch, stop.signal, () => {}, reportFailure).then(() => 0, reportFailure);
  close();
  // A client's `wait` would otherwise keep it alive for up to an hour.
  process.exit(exitCode);
}

export async function watchServer({ binary, once }: { binary?: string; once?: boolean }): Promise<number> {
  const [herdr, show] = [new Herdr(systemClock, process.env), printingChanges()];
  const program = () => {
    const found = binary ?? findProgram("herdr", process.env.PATH);
    if (!found) throw new DispatchError("herdr_unavailable", "`herdr` is not on PATH. Name it with --binary.");
    return found;
  };
  const look = async () => {
    const launched = await ensureServer(herdr, program, process.env);
    show(jsonLine({ socket: herdr.socket, launched }));
    return launched ? 1 : 0;
  };
  if (once) return look();
  for (const name of ["SIGINT", "SIGTERM"]) process.once(name, () => process.exit(0));
  for (; ; await pause(systemClock, SERVER_LOOK_MS)) await look().catch(reportFailure);
}

export async function install(options: DispatchOptions & { dryRun?: boolean }): Promise<void> {
  const { install: installServices } = await import("../../dispatch/install.js");
  await answer(await installServices(await open(options, "install"), { isDryRun: options.dryRun }));
}
