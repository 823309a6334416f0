import { basename } from "node:path";
import { FleetManagerError } from "../../errors/base.js";
import { isoTime } from "../../events/commit.js";
import type { ProcessIdentity } from "../../events/process-identity.js";
import type { LedgerRepaired } from "../../events/repair.js";
import { cachePaths } from "../../store/fold.js";
import { type Inspection, inspectLedger } from "../../store/inspection.js";
import type { Ledger } from "../../store/ledger.js";
import { rebuildLedger, sealTail } from "../../store/rebuild.js";
import type { Damage } from "../../store/salvage.js";
import { fileTime } from "../../store/state-directory.js";
import type { LedgerName, Ledgers } from "../ledgers.js";
import { type BarrierRules, claimsRules, dispatchRules, fleetRules } from "./barriers.js";
import { namedInDamage } from "./witnesses.js";

export interface Repair {
  ledger: LedgerName;
  path: string;
  /** Only `rebuilt` makes a new file and records a barrier. */
  action: "rebuilt" | "sealed" | "caches_removed";
  /** The path of the preserved damaged file. The line numbers and `seq`s here refer to that file. */
  original?: string;
  carriedOver: number;
  damage: Damage[];
  missing: [number, number][];
  unconfirmed: number[];
  /** An earlier state of the ledger went as far as this `seq`. */
  vanishedSeq?: number;
  consequences: string[];
}

interface Plan {
  writers: [string, ProcessIdentity][];
  /** Absent if the ledger needs no repair. */
  carryOut?(): Promise<Repair>;
}

const MOST_EVENTS_PER_COMMIT = 1000;

/** Repairs each damaged ledger. Healthy ledgers are not touched. */
export async function repairLedgers({ host, fleet, claims, dispatch }: Ledgers): Promise<Repair[]> {
  const plans = [
    fleet && plan("fleet", fleet.ledger, fleetRules(fleet)),
    plan("claims", claims.ledger, claimsRules()),
    plan("dispatch", dispatch.ledger, dispatchRules(dispatch, claims)),
  ].filter((planned) => planned !== undefined);
  if (!plans.some(({ carryOut }) => carryOut)) return [];

  // Check the writers of every ledger, since a supervisor or a watcher writes to the claims ledger too.
  const living = plans
    .flatMap(({ writers }) => writers)
    .filter(([, process]) => host.processes.liveness(process) === "alive");
  if (living.length > 0) {
    const pids = [...new Set(living.map(([, { pid }]) => pid))].join(" ");
    const names = living.map(([label, { pid }]) => `${label} (pid ${pid})`).join(", ");
    throw new FleetManagerError(
      `Nothing was repaired, since these still run: ${names}. Let them finish, or end them with \`kill ${pids}\`.`,
      { code: "REPAIR_REFUSED" },
    );
  }
  // The fleet's whole state directory may be missing.
  if (plans[0]?.carryOut) fleet?.makeFolders();
  const repairs: Repair[] = [];
  for (const { carryOut } of plans) if (carryOut) repairs.push(await carryOut());
  return repairs;
}

function inCommits<Event>(events: Event[]): Event[][] {
  const count = Math.ceil(events.length / MOST_EVENTS_PER_COMMIT);
  return Array.from({ length: count }, (_, nth) =>
    events.slice(nth * MOST_EVENTS_PER_COMMIT, (nth + 1) * MOST_EVENTS_PER_COMMIT),
  );
}

function needsRebuilding({ lines, vanishedSeq }: Inspection<unknown, unknown>): boolean {
  return lines.isDamaged || vanishedSeq !== undefined;
}

/** After this line, every commit that was ever made is in the file and can be trusted. */
function lastLineInDoubt({ lines, vanishedSeq }: Inspection<unknown, unknown>): number {
  if (vanishedSeq !== undefined || lines.unfinished?.holdsCommit) return Number.POSITIVE_INFINITY;
  return lines.unconfirmed.reduce((last, line) => Math.max(last, line), lines.damage.at(-1)?.lastLine ?? 0);
}

function plan<State, Event extends { type: string }>(
  name: LedgerName,
  ledger: Ledger<State, Event | LedgerRepaired>,
  rules: BarrierRules<State, Event | LedgerRepaired>,
): Plan {
  const { path, disk, clock, by } = ledger.options;
  const inspection = inspectLedger(ledger, disk, ({ id, events }, line) => {
    for (const event of events) rules.see(event, line, id);
  });
  const { state, lines, info, commits, vanishedSeq, wrongCaches } = inspection;
  const { damage, missing, unconfirmed, unfinished } = lines;
  const found = { ledger: name, path, carriedOver: commits, damage, missing, unconfirmed, vanishedSeq };

  async function rebuild(): Promise<Repair> {
    const now = clock.now();
    const [at, keptAs] = [isoTime(now), `${path}.damaged-${fileTime(now)}`];
    const { restored = [], events, consequences } = await rules.barrier(state, lastLineInDoubt(inspection));
    const repaired: LedgerRepaired = {
      type: "ledger.repaired",
      original: basename(keptAs),
      damagedLines: damage.reduce((count, { line, lastLine }) => count + lastLine - line + 1, unfinished ? 1 : 0),
      missingCommits: missing.reduce((count, [first, last]) => count + last - first + 1, 0),
    };
    const barrier = [...inCommits(restored), [repaired], ...inCommits(events)];
    await rebuildLedger(disk, {
      path,
      markPaths: ledger.markPaths,
      inspected: info,
      keptAs,
      barrier,
      at,
      by,
      format: ledger.kind.format,
    });
    return { ...found, action: "rebuilt", original: info.isFile ? keptAs : undefined, consequences };
  }

  async function tidy(): Promise<Repair> {
    if (unfinished) await sealTail(disk, path, info);
    return { ...found, action: unfinished ? "sealed" : "caches_removed", consequences: [] };
  }

  async function carryOut(): Promise<Repair> {
    const repair = await (needsRebuilding(inspection) ? rebuild() : tidy());
    if (repair.action === "rebuilt" || wrongCaches.length > 0) disk.remove(cachePaths(ledger.kind, path).root);
    return repair;
  }

  const isSound = !needsRebuilding(inspection) && !unfinished && wrongCaches.length === 0;
  return {
    writers: [...rules.writers(state), ...namedInDamage(disk, path, damage)],
    carryOut: isSound ? undefined : carryOut,
  };
}
