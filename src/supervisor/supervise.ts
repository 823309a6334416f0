import { Coordination } from "../cluster/coordination.js";
import type { Fleet } from "../jobs/fleet.js";
import { refuseBesideHerdctl } from "../migration/take-in.js";
import { restoreLink } from "../state/identity/link.js";
import { saveRunningConfig } from "../state/running-config.js";
import { fire } from "../triggers/occurrences.js";
import { drainQueue } from "../triggers/queue.js";
import { WebhookListener } from "../triggers/webhooks/listener.js";
import { SourcePoller } from "../triggers/work/poller.js";
import { BackgroundTask } from "./background-task.js";
import { leftoverSweeper } from "./leftover-sweeper.js";
import { outputPruner } from "./retention.js";
import { Supervisor, type SupervisorOptions } from "./supervisor.js";

type Options = Pick<SupervisorOptions, "checkIntervalMs" | "onLedgerLost" | "onReloadRequested" | "onDismissed">;

const LINK_PAUSE_MS = 2000;

/** Makes this process the fleet's supervisor, with every duty that a fleet has. They begin at its `run()`. */
export async function supervise(fleet: Fleet, options: Options): Promise<Supervisor> {
  const { store, watcher } = fleet;
  refuseBesideHerdctl(store);
  const [webhooks, coordination] = [new WebhookListener(fleet), new Coordination(fleet)];
  const poller = new SourcePoller(fleet);
  const linking = new BackgroundTask(fleet);
  const supervisor = await Supervisor.acquire(store, watcher, {
    ...options,
    fire: (agent, schedule, occurrence) => fire(fleet, poller, agent, schedule, occurrence),
    duties: [
      () => linking.startIfDue(LINK_PAUSE_MS, async () => restoreLink(store)),
      () => webhooks.listen(),
      () => coordination.followConfig(),
      outputPruner(fleet),
      leftoverSweeper(fleet),
      () => drainQueue(fleet, () => webhooks.isClosed),
    ],
    onHalted: () => {
      webhooks.close();
      void fleet.underWay(poller.halt());
    },
    onLeft: () => void coordination.close(),
    onError: watcher.onError,
  });
  try {
    saveRunningConfig(store, fleet.loaded);
    await fleet.record({ asSupervisor: true });
    await watcher.adoptOrphans();
  } catch (error) {
    await supervisor.resign();
    throw error;
  }
  // Listen now, so a delivery can follow `start()` at once. The first check reports any fault, and schedules go on.
  await webhooks.listen().catch(() => {});
  return supervisor;
}
