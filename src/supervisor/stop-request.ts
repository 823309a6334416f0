import { DEFAULT_GRACE_MS } from "../commands/jobs.js";
import { pause } from "../common/clock.js";
import { FleetManagerShutdownError } from "../errors/fleet.js";
import { isSameProcess } from "../events/process-identity.js";
import { commitOrDefer, readWithDeferred } from "../state/deferred.js";
import type { FleetStore } from "../state/fleet-store.js";

const POLL_MS = 20;
const EXIT_WAIT_MS = 5000;

/** Stops the supervisor from another process, and returns its pid, or undefined if none was running. */
export async function stopRunningFleet(
  store: FleetStore,
  { timeoutMs, force }: { timeoutMs: number; force: boolean },
): Promise<number | undefined> {
  const { processes, clock } = store.host;
  const incumbent = () => readWithDeferred(store).supervisor?.process;
  const process = incumbent();
  if (!process) return undefined;
  const liveness = processes.liveness(process);
  if (!force && liveness !== "dead") await commitOrDefer(store, { kind: "stop_supervisor", process, timeoutMs });
  if (force && liveness === "alive") processes.signal(process.pid, "SIGKILL");

  const isGone = () => {
    const now = processes.liveness(process);
    return now === "dead" || (force && now === "unknown") || !isSameProcess(incumbent(), process);
  };
  const deadline = clock.monotonic() + (force ? 0 : timeoutMs + DEFAULT_GRACE_MS) + EXIT_WAIT_MS;
  while (!isGone()) {
    if (clock.monotonic() > deadline) {
      const message = `The supervisor, pid ${process.pid}, has not stopped. \`herdbook stop --force\` kills it.`;
      throw new FleetManagerShutdownError(message, { timedOut: true });
    }
    await pause(clock, POLL_MS);
  }
  const reason = force && liveness !== "dead" ? "forced" : "died";
  await commitOrDefer(store, { kind: "supervisor_stopped", process, reason });
  return liveness === "dead" ? undefined : process.pid;
}
