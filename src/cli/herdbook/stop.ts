import { observe } from "../../jobs/observe.js";
import { stopRunningFleet } from "../../supervisor/stop-request.js";
import { plural } from "../shared/format.js";
import { note, print, printJson } from "../shared/terminal.js";
import { type FleetOptions, openStore } from "./support/open.js";
import { whileWatching } from "./support/watching.js";

export async function stop(options: FleetOptions & { timeout: number; force?: boolean }): Promise<void> {
  const store = await openStore(options, "stop");
  const { supervisor, jobs } = store.ledger.read();
  if (supervisor && jobs.size > 0 && !options.force && !options.json) {
    note(`Running jobs get up to ${options.timeout} s to finish.`);
  }
  const pid = await whileWatching(store, async (watcher) => {
    const stopped = await stopRunningFleet(store, { timeoutMs: options.timeout * 1000, force: options.force ?? false });
    await watcher.adoptOrphans();
    return stopped;
  });
  const runningJobs = [...(await observe(store)).state.jobs.keys()];
  if (options.json) return printJson({ success: true, wasRunning: pid !== undefined, pid: pid ?? null, runningJobs });
  print(pid === undefined ? "The fleet is not running." : `Stopped the fleet (pid ${pid}).`);
  if (runningJobs.length > 0) {
    print(
      `Still running, ${plural(runningJobs.length, "job")} that \`herdbook cancel\` can stop: ${runningJobs.join(", ")}`,
    );
  }
}
