import type { Host } from "../adapters/host.js";
import { ProcessTable } from "../adapters/processes/process-table.js";
import { isExitFile } from "../adapters/processes/run-folder.js";
import { InvalidArgumentError } from "../errors/base.js";
import { isoTime } from "../events/commit.js";
import type { Liveness } from "../events/process-identity.js";
import type { Position } from "../store/chain.js";
import type { Moment } from "../store/moment.js";
import { isInFuture } from "./wording.js";

export interface Rewindable {
  ledger: { head: Position; read(): unknown; rewind(moment: Moment): { at: string } | undefined };
}

export interface Past<Store> {
  /** A host whose clock is frozen at that moment. */
  host: Host;
  store: Store;
  /** The `seq` of the last commit at that moment, or 0. */
  seq: number;
  at: string;
}

/** Past liveness is not recorded, so every process is `unknown`, which is never treated as dead. */
class UnrecordedProcesses extends ProcessTable {
  override liveness(): Liveness {
    return "unknown";
  }
}

/** Opens a store as it was at a past moment, from its ledger alone. It can be read like any other store. */
export function travel<Store extends Rewindable>(
  present: Host,
  asked: Moment,
  open: (host: Host) => Store,
): Past<Store> {
  const { disk, clock, processes } = present;
  let now = clock.now();
  if ("timeMs" in asked && isInFuture(asked.timeMs, now))
    throw new InvalidArgumentError(`${isoTime(asked.timeMs)} is in the future.`);
  const moment = "seq" in asked ? asked : { timeMs: Math.min(asked.timeMs, now) };
  const host: Host = {
    ...present,
    clock: { ...clock, now: () => now },
    disk: { ...disk, open: (path, mode) => (isExitFile(path) ? undefined : disk.open(path, mode)) },
    processes: new UnrecordedProcesses(processes.source, processes.ownPid),
  };
  const store = open(host);
  store.ledger.read();
  const { seq } = store.ledger.head;
  if ("seq" in moment && moment.seq > seq) {
    throw new InvalidArgumentError(`There is no commit ${moment.seq}: the ledger has ${seq}.`);
  }
  const last = store.ledger.rewind(moment);
  now = "seq" in moment ? Date.parse(last?.at ?? "") : moment.timeMs;
  return { host, store, seq: store.ledger.head.seq, at: isoTime(now) };
}
