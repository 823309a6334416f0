import { randomUUID } from "node:crypto";
import { pause } from "../common/clock.js";
import { FleetManagerError } from "../errors/base.js";
import type { FleetEventOf } from "../events/fleet.js";
import { fleetKey } from "../projections/keys.js";
import type { FleetStore } from "../state/fleet-store.js";
import { livingSupervisor } from "../state/outline.js";

const POLL_MS = 20;
const ANSWER_TIMEOUT_MS = 30_000;

/** Asks the supervisor to reload, and returns its answer, or undefined if none is running. */
export async function reloadRunningFleet(
  store: FleetStore,
): Promise<FleetEventOf<"fleet.reloaded" | "fleet.reload_refused"> | undefined> {
  const { ledger, host } = store;
  if (!livingSupervisor(store, ledger.read())) return undefined;
  const reloadId = randomUUID();
  await ledger.commit(() => [{ type: "fleet.reload_requested", reloadId }]);
  for (const deadline = host.clock.monotonic() + ANSWER_TIMEOUT_MS; ; await pause(host.clock, POLL_MS)) {
    const supervisor = livingSupervisor(store, ledger.read());
    const [last] = ledger.find(fleetKey.reload(reloadId));
    if (last?.event.type === "fleet.reloaded" || last?.event.type === "fleet.reload_refused") return last.event;
    if (!supervisor?.reloadIds?.includes(reloadId)) return undefined;
    if (host.clock.monotonic() > deadline) {
      throw new FleetManagerError(
        `The supervisor, pid ${supervisor.process.pid}, has not answered. It reloads when it can.`,
      );
    }
  }
}
