import { locate } from "../../src/adapters/workspaces.js";
import { repairLedgers } from "../../src/audit/repair/repair.js";
import { loadFleet } from "../../src/config/load.js";
import { Dispatch } from "../../src/dispatch/dispatch.js";
import { reconcileEvent } from "../../src/dispatch/reconcile.js";
import { adoptOnFirstUse } from "../../src/dispatch/settings/adoption.js";
import { RegistryFile } from "../../src/dispatch/settings/registry-file.js";
import { submit } from "../../src/dispatch/submit.js";
import { awaitCompletion, watchDetached } from "../../src/dispatch/waiting.js";
import { Fleet } from "../../src/jobs/fleet.js";
import { Watcher } from "../../src/jobs/watcher.js";
import { cancel } from "../../src/operations/cancel.js";
import { contextOf } from "../../src/operations/fleet-context.js";
import { reloadFleet } from "../../src/operations/reload.js";
import { switchSchedule } from "../../src/operations/schedules.js";
import { trigger } from "../../src/operations/start-job.js";
import { stopFleet } from "../../src/operations/stop.js";
import { FleetStore } from "../../src/state/fleet-store.js";
import { loadConfigFiles, loadConfigInUse } from "../../src/state/running-config.js";
import { Reconfigurer } from "../../src/supervisor/reconfigure.js";
import { supervise } from "../../src/supervisor/supervise.js";
import { windDown } from "../../src/supervisor/wind-down.js";
import { Worker } from "../../src/worker/worker.js";
import { Claims } from "../../src/workspaces/claims.js";
import { CONFIG_PATH, ENV, FLEET_RECORD, STATE, WORK, WORKERS } from "./site.js";

// What each command does with the services, once its options are parsed. `self.warn` stands for its stderr,
// and `self.oracle` hears what it answers.

const SOURCE = { home: WORK, configPath: `${WORK}/projects.yaml` };
const registryFile = new RegistryFile(SOURCE, ENV);
const FLEET = { stateDir: STATE.fleet, location: STATE.fleet, recordFolder: FLEET_RECORD };
const placeOf = (worker) =>
  worker ? { stateDir: STATE[worker], location: STATE[worker], fleetLocation: STATE.fleet } : FLEET;
const storeOn = (host, worker) => new FleetStore(host, placeOf(worker), "herdbook");
const claimsOn = (host) => new Claims(host, STATE.claims, "fleet");
const dispatchOn = (host) => new Dispatch(host, ENV, SOURCE, STATE.dispatch, "herdr-dispatch", registryFile);

async function withWatcher(host, self, work, worker) {
  const store = storeOn(host, worker);
  store.prepare();
  const watcher = new Watcher(store, self.warn);
  try {
    return await work({ host, store, watcher });
  } finally {
    await watcher.handOver();
  }
}

function withFleet(host, self, work) {
  return withWatcher(host, self, async ({ store, watcher }) => {
    const load = () => loadConfigInUse(store, CONFIG_PATH, ENV);
    return work(new Fleet(store, watcher, await load(), ENV, load));
  });
}

/** As `Lifecycle` does it, which is tied to the real host. */
async function runSupervisor(fleet, self) {
  const dismissal = Promise.withResolvers();
  const isSupervisor = () => self.isInOffice;
  const reconfigurer = new Reconfigurer(fleet, isSupervisor, () => {});
  let reloads = Promise.resolve();
  const supervisor = await supervise(fleet, {
    checkIntervalMs: 1000,
    onLedgerLost: self.warn,
    onReloadRequested(reloadIds) {
      reloads = reloads.then(() => reconfigurer.reload(reloadIds)).catch(self.warn);
    },
    onDismissed: dismissal.resolve,
  });
  self.isInOffice = true;
  try {
    supervisor.run();
    const timeoutMs = await dismissal.promise;
    await reloads;
    await supervisor.halt(timeoutMs ?? 0);
    const terms = { waitForJobs: timeoutMs !== undefined, timeoutMs, cancelOnTimeout: true, allJobs: true };
    await windDown(fleet, { ...terms, graceMs: 200, isSupervisor, warn() {} });
  } finally {
    self.isInOffice = false;
    await supervisor.resign();
  }
}

export const COMMANDS = {
  start: (host, self) =>
    withWatcher(host, self, async ({ store, watcher }) =>
      runSupervisor(new Fleet(store, watcher, await loadConfigFiles(store, CONFIG_PATH, ENV), ENV), self),
    ),
  worker(host, self, { worker: name }) {
    const work = async ({ store, watcher }) => {
      const fleet = new Fleet(store, watcher, await loadFleet(CONFIG_PATH, ENV, []), ENV);
      const tell = (message) => self.oracle.onWorkerSays(message);
      await new Worker(fleet, { name, labels: [], slots: 2, tell }).run();
    };
    storeOn(host).prepare();
    return withWatcher(host, self, work, name);
  },
  stop: (host, self, { force, worker }) =>
    withWatcher(host, self, (context) => stopFleet.call(context, { timeoutMs: 500, force }), worker),
  reload: (host, self) => withWatcher(host, self, (context) => reloadFleet.call(context, {})),
  trigger: (host, self, { agent, detach }) =>
    withFleet(host, self, async (fleet) => {
      const { job } = await trigger.call(contextOf(fleet), { agent });
      if (!detach) await fleet.watcher.waitForEnd(job.id);
    }),
  cancel: (host, self, request) =>
    withWatcher(host, self, async (context) => {
      const result = await cancel.call(context, request);
      self.oracle.truth.onCancelled(result.jobId);
      if (result.cancelledHooks) self.oracle.hooks.onCancelled(result);
    }),
  /** A sender of webhooks. It has no answer if nothing listens, or if the supervisor dies first. */
  async deliver(_host, self, delivery) {
    const receipt = await self.post({ ...delivery, body: "{}" });
    if (receipt) self.oracle.deliveries.onAnswer(delivery.deliveryId, receipt);
  },
  switch: (host, self, { agent, schedule, on }) =>
    withFleet(host, self, (fleet) => switchSchedule.call(contextOf(fleet), { agent, schedule, enabled: on })),

  claim: (host, _self, { path, owner, ttlMs, steal }) =>
    claimsOn(host).claim({ workspace: locate(path).workspace, owner, party: owner, ttlMs, steal }),
  release: (host, _self, request) => claimsOn(host).release(request),
  sweep: (host) => claimsOn(host).sweep(),

  async submit(host, _self, { eventId, project, waitMs }) {
    const dispatch = dispatchOn(host);
    await submit(dispatch, eventId, { project, task: "chore" });
    if (!waitMs) return;
    await adoptOnFirstUse(dispatch);
    await awaitCompletion(dispatch, eventId, { timeoutMs: waitMs, signal: new AbortController().signal, tell() {} });
  },
  reconcile: (host, _self, { eventId, decision }) =>
    reconcileEvent(dispatchOn(host), eventId, { decision, reason: "inspected" }),

  async repair(host) {
    for (const worker of [undefined, ...WORKERS.filter((name) => host.disk.stat(STATE[name]))])
      await repairLedgers({ host, fleet: storeOn(host, worker), claims: claimsOn(host), dispatch: dispatchOn(host) });
  },
};

/** The detached watcher. */
export async function watcherMain(host, kind, subject, ...jobIds) {
  if (kind === "jobs")
    await new Watcher(new FleetStore(host, JSON.parse(subject), "herdbook"), () => {}).takeOver(jobIds);
  else await watchDetached(dispatchOn(host), subject);
}
