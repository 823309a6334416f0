import { LogStream } from "../../audit/logs/stream.js";
import { loadFleet } from "../../config/load.js";
import { Fleet } from "../../jobs/fleet.js";
import { Worker } from "../../worker/worker.js";
import { plural } from "../shared/format.js";
import { neverBlockOnTerminal, note, write } from "../shared/terminal.js";
import { warnOfConfig } from "./support/open.js";
import { whileWatching } from "./support/watching.js";
import type { WorkerFlags } from "./support/worker-place.js";
import { workerPlace } from "./support/worker-place.js";
import { logLines } from "./text/log-lines.js";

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
