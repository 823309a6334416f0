import { Coordination } from "../cluster/coordination.js";
import type { Fleet } from "../jobs/fleet.js";
import { leftoverSweeper } from "../jobs/leftovers.js";
import { refuseBesideHerdctl } from "../migration/take-in.js";
import { restoreLink } from "../state/identity/link.js";
import { fire } from "../triggers/occurrences.js";
import { startDueRetries } from "../triggers/retries.js";
import { startWaitingDeliveries } from "../triggers/webhooks/deliveries.js";
import { WebhookListener } from "../triggers/webhooks/listener.js";
import { Intake } from "../triggers/work/intake.js";
import { Chore } from "./background-task.js";
import { outputPruner } from "./retention.js";
import { Supervisor, type SupervisorOptions } from "./supervisor.js";

type Options = Pick<SupervisorOptions, "checkIntervalMs" | "onLedgerLost" | "onReloadRequested" | "onDismissed">;

const LINK_REST_MS = 2000;

/** Makes this process the fleet's supervisor, with every duty that a fleet has. They begin at its `run()`. */
export async function supervise(fleet: Fleet, options: Options): Promise<Supervisor> {
  const { store, watcher } = fleet;
  refuseBesideHerdctl(store);
  const [webhooks, coordination] = [new WebhookListener(fleet), new Coordination(fleet)];
  const intake = new Intake(fleet);
  const linking = new Chore(fleet);
  const supervisor = await Supervisor.takeOffice(store, watcher, {
    ...options,
    fire: (agent, schedule, occurrence) => fire(fleet, intake, agent, schedule, occurrence),
    duties: [
      () => linking.startIfRested(LINK_REST_MS, async () => restoreLink(store)),
      () => webhooks.listen(),
      () => coordination.followConfig(),
      outputPruner(fleet),
      leftoverSweeper(fleet),
      () => startDueRetries(fleet),
      () => startWaitingDeliveries(fleet, () => webhooks.isClosed),
    ],
    onHalted: () => {
      webhooks.close();
      void fleet.underWay(intake.halt());
    },
    onLeft: () => void coordination.close(),
    onError: watcher.onError,
  });
  try {
    await fleet.record({ asSupervisor: true });
    await watcher.adoptOrphans();
  } catch (error) {
    await supervisor.resign();
    throw error;
  }
  // So that a request can follow `start()` at once. The first check reports a fault, which stops no schedule.
  await webhooks.listen().catch(() => {});
  return supervisor;
}
