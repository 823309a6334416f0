import { hostname } from "node:os";
import { join } from "node:path";
import { loadFleet } from "../../config/load.js";
import { isName, NAME_EXPECTED } from "../../config/values.js";
import { InvalidArgumentError } from "../../errors/base.js";
import { Worker } from "../../fleet/cluster/worker.js";
import { Fleet } from "../../fleet/fleet.js";
import { LogStream } from "../../fleet/logs/stream.js";
import { FleetStore } from "../../fleet/store.js";
import { plural } from "../format.js";
import { logLines } from "../log-lines.js";
import type { FleetOptions } from "../open.js";
import { findStore, warnOfConfig } from "../open.js";
import { neverBlockOnTerminal, note, write } from "../terminal.js";
import { whileWatching } from "../watching.js";

interface Options extends FleetOptions {
  name?: string;
  labels?: string[];
  slots: number;
}

export async function worker(options: Options): Promise<void> {
  const {
    slots,
    name = hostname()
      .replace(/\..*/, "")
      .replace(/[^\w-]/g, "-"),
  } = options;
  const labels = [
    ...new Set(
      options.labels?.flatMap((list) =>
        list
          .split(",")
          .map((label) => label.trim())
          .filter(Boolean),
      ),
    ),
  ].sort();
  for (const [flag, value] of [["--name", name], ...labels.map((label) => ["--labels", label])] as [string, string][]) {
    if (!isName(value)) throw new InvalidArgumentError(`${flag}: ${NAME_EXPECTED}, but found "${value}".`);
  }
  neverBlockOnTerminal();
  const loaded = await loadFleet(options.config, process.env, labels);
  warnOfConfig(loaded);
  // In a folder of its own, so that a coordinator and several workers can share a config and a `--state`.
  const parent = findStore(options, "worker", true);
  parent.prepare();
  const store = new FleetStore(parent.host, join(parent.stateDir, "workers", name), "herdbook worker");
  store.prepare();
  await whileWatching(store, async (watcher) => {
    const running = new Worker(new Fleet(store, watcher, loaded, process.env), { name, labels, slots, tell: note });
    let signals = 0;
    const onSignal = () => {
      if (signals++ > 0) return running.quit();
      note("Draining: it takes no more jobs, and exits when these are reported. A second signal leaves them running.");
      running.drain();
    };
    process
      .on("SIGINT", onSignal)
      .on("SIGTERM", onSignal)
      .on("SIGHUP", () => running.quit());
    const log = new LogStream(store, { level: "info", history: 0, withoutOutput: true });
    const shown = showLog(log, options.json);
    note(
      `Worker ${name}: ${plural(slots, "slot")}, ${plural(loaded.agents.size, "agent")}, labels: ${labels.join(", ") || "none"}. Ctrl-C drains it.`,
    );
    await running.run().finally(() => log.feed.end("now"));
    await shown;
  });
}

async function showLog(log: LogStream, asJson?: boolean): Promise<void> {
  for await (const entries of log.follow())
    await write(
      logLines(
        entries.filter(({ jobId }) => jobId),
        asJson,
      ),
    );
}
