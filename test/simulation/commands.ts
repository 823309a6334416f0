import { locate } from "../../src/adapters/workspaces.js";
import { repairLedgers } from "../../src/audit/repair/repair.js";
import { loadFleet } from "../../src/config/load.js";
import type { LoadedFleet } from "../../src/config/types.js";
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
import { switchSchedule } from "../../src/operations/schedules.js";
import { trigger } from "../../src/operations/start-job.js";
import { stopFleet } from "../../src/operations/stop.js";
import { FleetStore } from "../../src/state/fleet-store.js";
import { Supervisor } from "../../src/supervisor/supervisor.js";
import { fire } from "../../src/triggers/occurrences.js";
import { SourcePoller } from "../../src/triggers/work/poller.js";
import { Claims } from "../../src/workspaces/claims.js";
import { ENV, FLEET_RECORD, HOME, STATE, WORK } from "./site.js";

// What each command does with the services, once its options are parsed. `self.warn` stands for its stderr.

const SOURCE = { home: WORK, configPath: `${WORK}/projects.yaml` };
const registryFile = new RegistryFile(SOURCE, ENV);
let loaded: LoadedFleet;

export async function loadConfig() {
  loaded = await loadFleet(`${HOME}/fleet/herdctl.yaml`, ENV);
}

const storeOn = (host) =>
  new FleetStore(host, { stateDir: STATE.fleet, location: STATE.fleet, recordFolder: FLEET_RECORD }, "herdbook");
const claimsOn = (host) => new Claims(host, STATE.claims, "fleet");
const dispatchOn = (host) => new Dispatch(host, ENV, SOURCE, STATE.dispatch, "herdr-dispatch", registryFile);

async function withFleet(host, self, work) {
  const store = storeOn(host);
  store.prepare();
  const watcher = new Watcher(store, self.warn);
  try {
    return await work(new Fleet(store, watcher, loaded, ENV));
  } finally {
    await watcher.handOver();
  }
}

async function supervise(fleet, self) {
  const { store, watcher } = fleet;
  let onDismissed = (_timeoutMs) => {};
  const dismissed = new Promise((resolve) => (onDismissed = resolve));
  const supervisor = await Supervisor.acquire(store, watcher, {
    checkIntervalMs: 1000,
    fire: (...occurrence) => fire(fleet, new SourcePoller(fleet), ...occurrence),
    onError: self.warn,
    onLedgerLost: self.warn,
    onReloadRequested() {},
    onDismissed,
  });
  self.isInOffice = true;
  try {
    await fleet.record({ asSupervisor: true });
    await watcher.adoptOrphans();
    supervisor.run();
    const timeoutMs = (await dismissed) ?? 0;
    await supervisor.halt(timeoutMs);
    await watcher.drain(timeoutMs);
  } finally {
    self.isInOffice = false;
    await supervisor.resign();
  }
}

export const COMMANDS = {
  start: (host, self) => withFleet(host, self, (fleet) => supervise(fleet, self)),
  stop: (host, self, { force }) =>
    withFleet(host, self, (fleet) => stopFleet.call(contextOf(fleet), { timeoutMs: 500, force })),
  trigger: (host, self, { agent, detach }) =>
    withFleet(host, self, async (fleet) => {
      const { job } = await trigger.call(contextOf(fleet), { agent });
      if (!detach) await fleet.watcher.waitForEnd(job.id);
    }),
  cancel: (host, self, request) =>
    withFleet(host, self, async (fleet) => {
      await cancel.call(contextOf(fleet), request);
      self.onCancelled(request.jobId);
    }),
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

  repair: (host) => repairLedgers({ host, fleet: storeOn(host), claims: claimsOn(host), dispatch: dispatchOn(host) }),
};

/** The detached watcher. */
export async function watcherMain(host, kind, subject, ...jobIds) {
  if (kind === "jobs") await new Watcher(storeOn(host), () => {}).takeOver(jobIds);
  else await watchDetached(dispatchOn(host), subject);
}
