import type { FleetOutline } from "../../commands/configure.js";
import { DispatchStore } from "../../dispatch/store.js";
import { FleetStore } from "../../state/fleet-store.js";
import { EMPTY_OUTLINE, recordedOutline } from "../../state/outline.js";
import { type ConfigOnDisk, configOnDisk } from "../../state/running-config.js";
import { BEGINNING } from "../../store/chain.js";
import { Claims } from "../../workspaces/claims.js";
import { describeFault, Sources } from "../../workspaces/sources.js";
import type { Sightings, Survey } from "../../workspaces/survey.js";
import { survey } from "../../workspaces/survey.js";
import type { Ledgers } from "../ledgers.js";
import { eachLedger } from "../ledgers.js";
import { travel } from "../past.js";
import { type FleetView, viewFleet } from "../status/fleet-view.js";

/** The three ledgers and this machine, now or at a past moment. A reader need not know which. */
export interface OverviewContext extends Ledgers {
  /** The agents, as `status` shows them. */
  outlineOf(store: FleetStore): Promise<FleetOutline>;
  env: NodeJS.ProcessEnv;
  /** Recorded processes, used instead of scanning this machine's. */
  sightings?: Sightings;
  isPast?: boolean;
  /** Absent in the past and in a fixture. */
  onDisk?: ConfigOnDisk;
}

const NOTHING_SEEN: Sightings = { agents: [], lineage: [], lanes: [], workflows: [], sources: [] };

export function contextAt({ host, fleet, claims, dispatch, env }: OverviewContext, timeMs: number): OverviewContext {
  const { caller } = dispatch;
  const leases = travel(host, { timeMs }, (past) => new Claims(past, claims.directory, caller));
  const moment = { timeMs: leases.host.clock.now() };
  return {
    host: leases.host,
    claims: leases.store,
    fleet: fleet && travel(host, moment, (past) => new FleetStore(past, fleet, caller)).store,
    dispatch: travel(host, moment, (past) => new DispatchStore(past, dispatch.stateDir, caller)).store,
    outlineOf: async (store) => recordedOutline(store.ledger.read()) ?? EMPTY_OUTLINE,
    env,
    sightings: NOTHING_SEEN,
    isPast: true,
  };
}

/** Reopens the same ledgers. A store rejects a file that was replaced while it was open, as a repair does. */
export function reopened(context: OverviewContext): OverviewContext {
  const { host, fleet, claims, dispatch } = context;
  const { caller } = dispatch;
  const store = fleet && new FleetStore(host, fleet, caller);
  return {
    ...context,
    fleet: store,
    onDisk: store && context.onDisk && configOnDisk(store, context.env),
    claims: new Claims(host, claims.directory, caller),
    dispatch: new DispatchStore(host, dispatch.stateDir, caller),
  };
}

/** Who is working in each workspace, and the sources that failed. */
export function surveyIn({ host, env, claims, sightings, dispatch }: OverviewContext): Survey & { faults: string[] } {
  const sources = new Sources();
  const found = survey({ host, env, claims, sightings, sources, caller: dispatch.caller });
  return { ...found, faults: sources.all.filter(({ status }) => status !== "ok").map(describeFault) };
}

export async function outlineIn({ fleet, outlineOf }: OverviewContext): Promise<FleetOutline> {
  return fleet ? outlineOf(fleet) : EMPTY_OUTLINE;
}

export async function fleetIn(context: OverviewContext): Promise<FleetView> {
  return viewFleet(context.host, context.fleet, await outlineIn(context), context.onDisk);
}

/** The time of the first commit in any ledger. */
export function firstRecordedAt(ledgers: Ledgers): string | undefined {
  const times = eachLedger(ledgers).flatMap(([, ledger]) => {
    ledger.read();
    const [first] = ledger.commitsAfter(BEGINNING);
    return first?.commit.at ?? [];
  });
  return times.sort()[0];
}
