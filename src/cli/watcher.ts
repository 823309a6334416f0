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

async function openDispatch([home = "", configPath = "", stateDir = ""]: string[]) {
  const { Dispatch } = await import("../dispatch/dispatch.js");
  return new Dispatch(systemHost, process.env, { home, configPath }, stateDir, "herdr-dispatch watcher");
}

async function watchEvent(eventId = "", ...place: string[]): Promise<void> {
  const { watchOver } = await import("../dispatch/waiting.js");
  await watchOver(await openDispatch(place), eventId);
}

async function watchVerifier(verifier = "", ...place: string[]): Promise<void> {
  const { seeVerifierOut } = await import("../dispatch/verify.js");
  await seeVerifierOut(await openDispatch(place), JSON.parse(verifier));
}

const [kind, ...operands] = process.argv.slice(2);
void (kind === "jobs" ? watchJobs : kind === "event" ? watchEvent : watchVerifier)(...operands);
