import type { FleetOutline } from "../../commands/configure.js";
import { take } from "../../common/take.js";
import { DispatchStore } from "../../dispatch/store.js";
import type { Observation } from "../../jobs/observe.js";
import { observe } from "../../jobs/observe.js";
import { fleetProjection } from "../../projections/fleet.js";
import { FleetStore } from "../../state/fleet-store.js";
import { livingSupervisor, recordedOutline } from "../../state/outline.js";
import { BEGINNING } from "../../store/chain.js";
import { Claims } from "../../workspaces/claims.js";
import { describeFault, Sources } from "../../workspaces/sources.js";
import type { Sightings, Survey } from "../../workspaces/survey.js";
import { survey } from "../../workspaces/survey.js";
import type { Ledgers } from "../ledgers.js";
import { eachLedger } from "../ledgers.js";
import { travel } from "../past.js";
import { agentInfoOf, fleetStatusOf } from "../status/status.js";

/** All three systems, as they stand or as they stood at a past moment. A reader need not know which. */
export interface Vantage extends Ledgers {
  /** The agents, as `status` shows them. */
  outline(store: FleetStore): Promise<FleetOutline>;
  env: NodeJS.ProcessEnv;
  /** In place of a look at this machine. */
  sightings?: Sightings;
  isPast?: boolean;
}

const NO_OUTLINE: FleetOutline = { configPath: "", agents: new Map() };
const NOTHING_SEEN: Sightings = { agents: [], lineage: [], lanes: [], workflows: [], sources: [] };

export function vantageAt({ host, fleet, claims, dispatch, env }: Vantage, timeMs: number): Vantage {
  const { asker } = dispatch;
  const leases = travel(host, { timeMs }, (past) => new Claims(past, claims.directory, asker));
  const moment = { timeMs: leases.host.clock.now() };
  return {
    host: leases.host,
    claims: leases.store,
    fleet: fleet && travel(host, moment, (past) => new FleetStore(past, fleet, asker)).store,
    dispatch: travel(host, moment, (past) => new DispatchStore(past, dispatch.stateDir, asker)).store,
    outline: async (store) => recordedOutline(store.ledger.read()) ?? NO_OUTLINE,
    env,
    sightings: NOTHING_SEEN,
    isPast: true,
  };
}

/** The same ledgers, opened afresh: a store refuses a file that has been replaced under it, as by a repair. */
export function reopened(vantage: Vantage): Vantage {
  const { host, fleet, claims, dispatch } = vantage;
  const { asker } = dispatch;
  return {
    ...vantage,
    fleet: fleet && new FleetStore(host, fleet, asker),
    claims: new Claims(host, claims.directory, asker),
    dispatch: new DispatchStore(host, dispatch.stateDir, asker),
  };
}

/** Who works where, and the sources that could not say. */
export function surveyFrom({ host, env, claims, sightings, dispatch }: Vantage): Survey & { faults: string[] } {
  const sources = new Sources();
  const found = survey({ host, env, claims, sightings, sources, asker: dispatch.asker });
  return { ...found, faults: sources.all.filter(({ status }) => status !== "ok").map(describeFault) };
}

/** The fleet as a reader should show it. Where there is none, it is empty. */
export async function fleetFrom(vantage: Vantage) {
  const { fleet: store, host } = vantage;
  const outline = store ? await vantage.outline(store) : NO_OUTLINE;
  const observation: Observation = store ? await observe(store) : { state: fleetProjection.initial(), live: new Map() };
  const { state } = observation;
  const now = host.clock.now();
  return {
    outline,
    observation,
    status: fleetStatusOf(state, outline, store && livingSupervisor(store, state), now),
    agents: () => Array.from(outline.agents, ([name, agent]) => agentInfoOf(state, name, agent, now)),
  };
}

/** The time of the first commit in any ledger. */
export function firstRecordedAt(ledgers: Ledgers): string | undefined {
  const times = eachLedger(ledgers).flatMap(([, ledger]) => {
    ledger.read();
    return take(ledger.commitsAfter(BEGINNING), 1).map(({ commit }) => commit.at);
  });
  return times.sort()[0];
}
