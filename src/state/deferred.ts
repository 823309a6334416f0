import { join } from "node:path";
import { type Deferrable, decideDeferrable } from "../commands/deferrable.js";
import { unlessDiskFull } from "../errors/disk.js";
import { isoTime } from "../events/commit.js";
import { fleetProjection } from "../projections/fleet.js";
import type { FleetState } from "../projections/fleet-state.js";
import { bestEffort } from "../store/cache-file.js";
import type { FleetStore } from "./fleet-store.js";
import { DEFERRED_FOLDER } from "./fleet-store.js";

// When the disk is full, a command is stored as the name of an empty file, which needs no disk space,
// until some process can commit it. Meanwhile every process acts as if it had been committed.

const NAME = /^\d+ (\{.*\})$/;

/** Returns whether it was committed. If not, the disk is full, and a detached watcher commits it later. */
export async function commitOrDefer(store: FleetStore, command: Deferrable): Promise<boolean> {
  const isCommitted = await unlessDiskFull(async () => {
    await commitDeferred(store);
    await store.ledger.commit((state) => decideDeferrable(state, command));
  });
  if (!isCommitted) await defer(store, command);
  return isCommitted;
}

export async function defer(store: FleetStore, command: Deferrable): Promise<void> {
  const { host, stateDir } = store;
  const isFirst = !hasDeferred(store);
  const name = `${host.clock.now()} ${JSON.stringify(command)}`;
  // If even an empty file cannot be created, go on: stopping matters more than recording the stop.
  bestEffort(() => {
    host.disk.makeDirectory(join(stateDir, DEFERRED_FOLDER));
    host.disk.writeFile(join(stateDir, DEFERRED_FOLDER, name), "");
  });
  if (isFirst) (await store.spawnWatcher()).release();
}

/** Commits the deferred commands, oldest first. Throws if the disk is still full. */
export async function commitDeferred(store: FleetStore): Promise<void> {
  for (const { path, command } of deferredIn(store)) {
    await store.ledger.commit((state) => decideDeferrable(state, command));
    store.host.disk.remove(path);
  }
}

export function hasDeferred(store: FleetStore): boolean {
  return deferredIn(store).length > 0;
}

/** The ledger's state as it will be once the deferred commands have been committed. */
export function readWithDeferred(store: FleetStore): FleetState {
  // In this order, a command that is committed meanwhile is not missed.
  const [deferred, recorded] = [deferredIn(store), store.ledger.read()];
  if (deferred.length === 0) return recorded;
  const state = structuredClone(recorded);
  const commit = { seq: store.ledger.head.seq, at: isoTime(store.host.clock.now()) };
  for (const { command } of deferred) {
    for (const event of decideDeferrable(state, command)) fleetProjection.evolve(state, event, commit);
  }
  return state;
}

function deferredIn({ host, stateDir }: FleetStore): { path: string; command: Deferrable }[] {
  const folder = join(stateDir, DEFERRED_FOLDER);
  return (bestEffort(() => host.disk.list(folder)) ?? []).sort().flatMap((name) => {
    const json = NAME.exec(name)?.[1];
    return json ? { path: join(folder, name), command: JSON.parse(json) } : [];
  });
}
