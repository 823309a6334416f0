import { text } from "node:stream/consumers";
import { systemHost } from "../adapters/host.js";

// The detached watcher sees its work to the end, and exits. It has nobody to tell of a fault: if it dies, the next
// command that writes does what it left undone.

async function watchJobs(stateDir = "."): Promise<void> {
  const [{ Watcher }, { FleetStore }] = await Promise.all([
    import("../fleet/jobs/watcher.js"),
    import("../fleet/store.js"),
  ]);
  new Watcher(new FleetStore(systemHost, stateDir, "herdbook watcher"), () => {}).watchAssigned();
}

async function watchHandler(home = "", configPath = "", stateDir = "", eventId = ""): Promise<void> {
  const [{ seeHandlerOut }, { Dispatch }] = await Promise.all([
    import("../dispatch/waiting.js"),
    import("../dispatch/dispatch.js"),
  ]);
  await seeHandlerOut(
    new Dispatch(systemHost, process.env, { home, configPath }, stateDir, "herdr-dispatch watcher"),
    eventId,
  );
}

const [kind, ...operands] = process.argv.slice(2);
void text(process.stdin).then(() => (kind === "jobs" ? watchJobs : watchHandler)(...operands));
