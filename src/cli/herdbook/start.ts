import { spawn } from "node:child_process";
import type { Socket } from "node:net";
import { isatty } from "node:tty";
import { herdbookProgram } from "../../adapters/processes/own-program.js";
import type { LogEntry } from "../../audit/logs/entries.js";
import { systemClock } from "../../common/clock.js";
import { FleetManager } from "../../library/fleet-manager.js";
import type { FleetManagerLogger, FleetManagerStopOptions } from "../../library/types.js";
import { durationOf } from "../shared/duration-option.js";
import { plural } from "../shared/format.js";
import { neverBlockOnTerminal, note, oneLine, plain, write } from "../shared/terminal.js";
import { configPathOf, type FleetOptions, openStore, warn } from "./support/open.js";
import { logLines } from "./text/log-lines.js";

interface StartOptions extends FleetOptions {
  for?: string;
  verbose?: boolean;
  keepJobs?: boolean;
  web?: boolean;
  webPort?: number;
}

const STOP_TIMEOUT_MS = 30_000;
const LAST_OUTPUT_MS = 5000;
const MOST_ENTRIES_PER_WRITE = 500;
const logger: FleetManagerLogger = { debug: () => {}, info: (message) => note(plain(message)), warn, error: warn };

export async function start(options: StartOptions): Promise<number> {
  const forMs = options.for === undefined ? undefined : durationOf("--for", options.for);

  neverBlockOnTerminal();
  const store = await openStore(options, "start", { creates: true });
  const configPath = configPathOf(options, store);
  const manager = new FleetManager({ configPath, stateDir: store.location, logger, clientName: "herdbook start" });
  await manager.initialize();

  const log = manager.streamLogs({ includeHistory: false, level: options.verbose ? "debug" : "info" });
  stopOnSignals(manager, options);
  reloadOnHangUp(manager);
  await manager.start();
  const { totalAgents, totalSchedules } = (await manager.getFleetStatus()).counts;
  const name = oneLine(manager.getConfig()?.fleet.fleet?.name ?? "the fleet");
  const until = forMs ? `It stops after ${options.for}.` : "Ctrl-C stops it.";
  note(`Started ${name}: ${plural(totalAgents, "agent")}, ${plural(totalSchedules, "schedule")}. ${until}`);
  const config = manager.getConfig();
  if (config && (options.web ?? (options.webPort !== undefined || config.fleet.web?.enabled))) {
    spawnDashboard(["--config", config.configPath, "--state", store.location], options.webPort);
  }
  if (forMs) systemClock.after(forMs, () => stop(manager, { timeout: Number.POSITIVE_INFINITY }), { background: true });

  // A reader that has stalled must not keep a stopped fleet's process alive.
  manager.once("stopped", () => systemClock.after(LAST_OUTPUT_MS, () => process.exit(0), { background: true }));
  await show(log, options.json);
  return manager.state.status === "error" ? 1 : 0;
}

/** Runs the dashboard in a child process, so that no page can delay a schedule. It exits when its stdin closes. */
function spawnDashboard(place: string[], port: number | undefined): void {
  const words = ["web", "--attached", ...place, ...(port === undefined ? [] : ["--port", String(port)])];
  const [node, script] = herdbookProgram();
  const child = spawn(node, [script, ...words], { stdio: ["pipe", 2, 2] });
  const report = () => warn("The dashboard has stopped, and the fleet goes on. `herdbook web` serves it again.");
  child
    .on("error", report)
    .on("exit", (code) => code !== 0 && report())
    .unref();
  (child.stdin as Socket | null)?.unref();
}

/** Writes log entries in batches. A slow reader blocks only this loop. */
async function show(log: AsyncIterable<LogEntry>, asJson?: boolean): Promise<void> {
  let batch: LogEntry[] = [];
  let written = Promise.resolve(true);
  const flush = () => {
    if (batch.length > 0) written = write(logLines(batch, asJson));
    batch = [];
  };
  for await (const entry of log) {
    // A warning has already reported the refusal, with the full error messages.
    if (!asJson && entry.data?.event === "fleet.reload_refused") continue;
    if (batch.length === 0) await written;
    if (batch.push(entry) === 1) setImmediate(flush);
    if (batch.length >= MOST_ENTRIES_PER_WRITE) flush();
  }
  flush();
  await written;
}

function stop(manager: FleetManager, options: FleetManagerStopOptions): void {
  manager.stop({ cancelOnTimeout: true, ...options }).catch(async (error: Error) => {
    await write(`${plain(error.message)}\n`, "stderr");
    process.exit(1);
  });
}

function stopOnSignals(manager: FleetManager, { keepJobs }: StartOptions): void {
  let signals = 0;
  const onSignal = () => {
    if (manager.state.status === "stopped") process.exit(0);
    if (keepJobs) return stop(manager, { waitForJobs: false });
    if (++signals === 1) note("Stopping. Running jobs get 30 s; Ctrl-C again cancels them now.");
    if (signals <= 2) return stop(manager, { timeout: signals === 1 ? STOP_TIMEOUT_MS : 0, allJobs: true });
    // Jobs outlive this process, and the next command adopts them.
    process.exit(1);
  };
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
}

/** SIGHUP reloads the config. If the terminal has closed, it stops the fleet and leaves the jobs to a watcher. */
function reloadOnHangUp(manager: FleetManager): void {
  const terminals = [0, 1, 2].filter(isatty);
  process.on("SIGHUP", () => {
    if (!terminals.every(isatty)) return stop(manager, { waitForJobs: false });
    manager.reload().then(
      ({ changes }) => changes.length === 0 && note("Reloaded. Nothing has changed."),
      (error: Error) => warn(`The old config stays. ${error.message}`),
    );
  });
}
