import { DURATION_EXPECTED, parseDuration } from "../../config/duration.js";
import { InvalidArgumentError } from "../../errors/base.js";
import { FleetManager } from "../../fleet/manager/fleet-manager.js";
import type { FleetManagerLogger } from "../../fleet/manager/types.js";
import { systemClock } from "../../store/clock.js";
import { plural } from "../format.js";
import { logLines } from "../log-lines.js";
import { configPathOf, type FleetOptions, openStore, warn } from "../open.js";
import { note, oneLine, write } from "../terminal.js";

interface StartOptions extends FleetOptions {
  for?: string;
  verbose?: boolean;
  web?: boolean;
  webPort?: string;
}

const STOP_TIMEOUT_MS = 30_000;
const logger: FleetManagerLogger = { debug: () => {}, info: (message) => note(oneLine(message)), warn, error: warn };

export async function start(options: StartOptions): Promise<number> {
  const forMs = options.for === undefined ? undefined : parseDuration(options.for);
  if (options.for !== undefined && !forMs) throw new InvalidArgumentError(`--for: ${DURATION_EXPECTED}.`);
  if (options.web || options.webPort) warn("--web is a herdctl flag that herdbook does not act on");
  const store = openStore(options, "start");
  const configPath = configPathOf(options, store);
  const manager = new FleetManager({ configPath, stateDir: store.stateDir, logger, clientName: "herdbook start" });
  await manager.initialize();

  const log = manager.streamLogs({ includeHistory: false, level: options.verbose ? "debug" : "info" });
  stopOnSignals(manager);
  await manager.start();
  const { totalAgents, totalSchedules } = (await manager.getFleetStatus()).counts;
  const name = oneLine(manager.getConfig()?.fleet.fleet?.name ?? "the fleet");
  const until = forMs ? `It stops after ${options.for}.` : "Ctrl-C stops it.";
  note(`Started ${name}: ${plural(totalAgents, "agent")}, ${plural(totalSchedules, "schedule")}. ${until}`);
  if (forMs) systemClock.after(forMs, () => stop(manager, Number.POSITIVE_INFINITY), { background: true });

  let unwritten = "";
  for await (const entry of log) {
    // Entries that come together are written together, and a reader that lags holds back only this loop.
    if (!unwritten) setImmediate(flush);
    unwritten += logLines([entry], options.json);
    if (unwritten.length > 65_536 || process.stdout.writableNeedDrain) await flush();
  }
  await flush();
  return manager.state.status === "error" ? 1 : 0;

  function flush(): Promise<boolean> {
    const text = unwritten;
    unwritten = "";
    return write(text);
  }
}

function stop(manager: FleetManager, timeout: number): void {
  manager.stop({ timeout, cancelOnTimeout: true }).catch((error: Error) => {
    warn(error.message);
    process.exit(1);
  });
}

function stopOnSignals(manager: FleetManager): void {
  let signals = 0;
  const onSignal = () => {
    if (++signals === 1) note("Stopping. Running jobs get 30 s; Ctrl-C again cancels them now.");
    if (signals <= 2) return stop(manager, signals === 1 ? STOP_TIMEOUT_MS : 0);
    // Jobs outlive this process, and the next command adopts them.
    process.exit(1);
  };
  process.on("SIGINT", onSignal).on("SIGTERM", onSignal);
}
