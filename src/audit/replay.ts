import { createHash } from "node:crypto";
import stringify from "fast-json-stable-stringify";
import type { DispatchEvent } from "../events/dispatch.js";
import type { FleetEvent } from "../events/fleet.js";
import { type BrokerTask, evolveBrokerTask } from "../projections/broker-task.js";
import type { Projection } from "../projections/projection.js";
import { evolveSession, type SessionFacts, sessionIdOf } from "../projections/session.js";
import { BEGINNING, readChain } from "../store/chain.js";
import { withFile } from "../store/disk.js";
import { Fold } from "../store/fold.js";
import { type AnyEvent, type AnyLedger, eachLedger, type LedgerName, type Ledgers } from "./ledgers.js";

const PROJECTIONS = {
  fleet: "fleet",
  sessions: "fleet",
  leases: "claims",
  dispatch: "dispatch",
  workers: "dispatch",
} as const;

export type ProjectionName = keyof typeof PROJECTIONS;

export interface Replayed {
  projection: ProjectionName;
  ledger: LedgerName;
  /** The `seq` and checksum of the last commit. */
  seq: number;
  sum: string;
  events: number;
  /** Plain JSON values: an object, or a list of ids with what is known of each. */
  state: object | Iterable<[string, unknown]>;
}

type PerId<Value, Event> = Projection<Map<string, Value>, Event>["evolve"];

// The in-memory state has no sessions or broker tasks. Commands fold one id at a time, and a replay folds them all.
const foldSessions: PerId<SessionFacts, FleetEvent> = (sessions, event) => {
  const id = event.type !== "job.ended" && sessionIdOf(event);
  if (id) sessions.set(id, evolveSession(sessions.get(id) ?? {}, event));
};

const foldBrokerTasks: PerId<BrokerTask | undefined, DispatchEvent> = (workers, event, { at }) => {
  if ("taskId" in event) workers.set(event.taskId, evolveBrokerTask(workers.get(event.taskId), event, at));
};

const FOLDS = {
  fleet: { own: "fleet", perId: ["sessions", foldSessions] },
  claims: { own: "leases", perId: undefined },
  dispatch: { own: "dispatch", perId: ["workers", foldBrokerTasks] },
} as const;

/** Rebuilds the projections of all existing ledgers, or just `only`, from line 1. No cache is read or written. */
export function* replay(ledgers: Ledgers, only?: ProjectionName): Generator<Replayed> {
  const all = eachLedger(ledgers).sort(([a], [b]) => Number(b === "fleet") - Number(a === "fleet"));
  for (const [name, ledger] of all) {
    if (only ? PROJECTIONS[only] !== name : !ledgers.host.disk.stat(ledger.path)) continue;
    yield* replayLedger(name, ledger).filter(({ projection }) => projection === (only ?? projection));
  }
}

export function digestOf({ state }: Replayed): string {
  const hash = createHash("sha256");
  if (Symbol.iterator in state) for (const entry of state) hash.update(`${stringify(entry)}\n`);
  else hash.update(stringify(state));
  return hash.digest("hex").slice(0, 16);
}

function replayLedger(name: LedgerName, { kind, path, options }: AnyLedger): Replayed[] {
  const { own, perId } = FOLDS[name];
  const evolve = perId?.[1] as PerId<unknown, AnyEvent> | undefined;
  const [fold, byId] = [new Fold(kind, path), new Map<string, unknown>()];
  let events = 0;
  withFile(options.disk, path, (file) => {
    for (const link of readChain<AnyEvent>(file, path, BEGINNING, file.info().size)) {
      fold.apply(link);
      for (const event of link.commit.events) evolve?.(byId, event, link.commit);
      events += link.commit.events.length;
    }
  });
  const about = { ledger: name, seq: fold.head.seq, sum: fold.head.sum, events };
  const replayed: Replayed = { projection: own, ...about, state: kind.projection.save(fold.state) as object };
  return perId ? [replayed, { projection: perId[0], ...about, state: byId }] : [replayed];
}
