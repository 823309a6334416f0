import { systemHost } from "../../adapters/host.js";
import type { Notification } from "../../adapters/notify/send.js";
import { ServiceError } from "../../errors/work.js";

// The detached watcher finishes its work and exits. It has nowhere to report errors. If it dies, the next command
// that writes finishes the work.

async function watchJobs(place = "", ...jobIds: string[]): Promise<void> {
  const [{ Watcher }, { FleetStore }] = await Promise.all([
    import("../../jobs/watcher.js"),
    import("../../state/fleet-store.js"),
  ]);
  const store = new FleetStore(systemHost, JSON.parse(place), "herdbook watcher");
  await new Watcher(store, () => {}).takeOver(jobIds);
}

async function openDispatch([home = "", configPath = "", stateDir = ""]: string[]) {
  const { Dispatch } = await import("../../dispatch/dispatch.js");
  return new Dispatch(systemHost, process.env, { home, configPath }, stateDir, "herdr-dispatch watcher");
}

async function watchEvent(eventId = "", ...place: string[]): Promise<void> {
  const { watchDetached } = await import("../../dispatch/waiting.js");
  await watchDetached(await openDispatch(place), eventId);
}

async function watchVerifier(verifier = "", ...place: string[]): Promise<void> {
  const { awaitVerifier } = await import("../../dispatch/handlers/verifier.js");
  await awaitVerifier(await openDispatch(place), JSON.parse(verifier));
}

/** A hook that calls a service runs in its own process, so that it outlives its job's watcher like a shell hook. */
async function sendNotification(): Promise<void> {
  const [{ send }, { json }] = await Promise.all([
    import("../../adapters/notify/send.js"),
    import("node:stream/consumers"),
  ]);
  const failure = await send((await json(process.stdin)) as Notification).catch((error) =>
    error instanceof ServiceError ? error.message : "it could not be sent",
  );
  process.stdout.write(failure ?? "", () => process.exit(failure ? 1 : 0));
}

const [kind, ...operands] = process.argv.slice(2);
const handlers: Record<string, (...operands: string[]) => Promise<void>> = {
  jobs: watchJobs,
  event: watchEvent,
  verifier: watchVerifier,
  notification: sendNotification,
};
void handlers[kind ?? ""]?.(...operands);
