import { loadFleet } from "../../config/load.js";
import { Worker } from "../../fleet/cluster/worker.js";
import { Fleet } from "../../fleet/fleet.js";
import { LogStream } from "../../fleet/logs/stream.js";
import { plural } from "../format.js";
import { logLines } from "../log-lines.js";
import { warnOfConfig } from "../open.js";
import { neverBlockOnTerminal, note, write } from "../terminal.js";
import { whileWatching } from "../watching.js";
import type { WorkerFlags } from "../worker-place.js";
import { workerPlace } from "../worker-place.js";

export async function worker(options: WorkerFlags & { keepJobs?: boolean }): Promise<void> {
  const { identity, parent, store } = await workerPlace(options, "worker");
  const { name, labels, slots } = identity;
  neverBlockOnTerminal();
  const loaded = await loadFleet(options.config, process.env, labels);
  warnOfConfig(loaded);
  parent.prepare();
  store.prepare();
  await whileWatching(store, async (watcher) => {
    const running = new Worker(new Fleet(store, watcher, loaded, process.env), { ...identity, tell: note });
    let signals = 0;
    const onSignal = () => {
      if (options.keepJobs || signals++ > 0) return running.quit();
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
