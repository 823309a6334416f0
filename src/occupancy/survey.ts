import { DelegateRecords } from "../adapters/delegate/records.js";
import { Census } from "../adapters/detection/census.js";
import type { Host } from "../adapters/host.js";
import { homeOf } from "../config/home.js";
import { InvalidArgumentError } from "../errors/base.js";
import type { Workspace } from "../events/claims.js";
import { type Actor, actorsOf, lanesOf, partiesOf } from "../projections/actors.js";
import { type ClaimsState, type Lease, leaseProjection, liveLeases } from "../projections/leases.js";
import { type Caller, partiesNamed } from "../projections/occupancy.js";
import { type WorkflowRecord, type WorkflowState, workflowStateOf } from "../projections/workflows.js";
import { ancestorsOf } from "../projections/workspace.js";
import { Claims, claimsDirectory } from "./claims.js";
import type { Sources } from "./sources.js";

/** What one `fleet` command works with. */
export interface Context {
  host: Host;
  env: NodeJS.ProcessEnv;
  sources: Sources;
  asker: string;
}

/** All the evidence there is on who works where. A source that failed is noted, and counts as empty here. */
export interface Survey {
  live: Lease[];
  stale: Lease[];
  actors: Actor[];
  workflows(): (WorkflowRecord & { state: WorkflowState })[];
  /** With a name, the caller is that party. With none, it is whatever its place in the process tree makes it. */
  callerAs(name: string | undefined): Caller;
}

const DEFAULT_HISTORY_SECONDS = 1800;

export function openClaims({ host, env, asker }: Context): Claims {
  return new Claims(host, claimsDirectory(env), asker);
}

export function survey(context: Context, asked?: Workspace): Survey {
  const { host, env, sources } = context;
  const nothing = {
    state: leaseProjection.initial(),
    evidence: { now: host.clock.now(), deadHolders: new Set<string>() },
  };
  const { state, evidence } = sources.read("claims", () => openClaims(context).read()) ?? nothing;
  const live = liveLeases(state, evidence);
  const seen = sources.read("processes", () => {
    const census = new Census(host, env);
    return { census, ...census.agents() };
  });
  const agents = seen?.agents ?? [];
  sources.notePartial("processes", seen?.unplaced ?? []);

  const places = [
    ...[...state.leases.values(), ...agents].map(({ workspace }) => workspace.path),
    ...(asked ? ancestorsOf(asked.path) : []),
  ];
  const delegate = sources.read("delegate", () =>
    new DelegateRecords(host, seen?.census).read(homeOf(env), [
      ...places,
      ...(seen?.census.supervisedDirectories() ?? []),
    ]),
  );
  sources.notePartial("delegate", delegate?.faults ?? []);

  const lanes = [...lanesOf(live), ...(delegate?.lanes ?? [])];
  return {
    live,
    stale: [...state.leases.values()].filter((lease) => !live.includes(lease)),
    actors: actorsOf(agents, lanes, live),
    workflows() {
      const afterMs = historyAfterMs(env);
      const records = [...runsOf(host, state), ...(delegate?.workflows ?? [])];
      return records.map((record) => ({ ...record, state: workflowStateOf(record, evidence.now, afterMs) }));
    },
    callerAs(name) {
      const lineage = seen?.census.lineageOf(host.processes.self.pid) ?? [];
      return {
        lineage,
        parties: new Set(name === undefined ? partiesOf(lineage, lanes, live) : partiesNamed(name, live)),
      };
    },
  };
}

/** Each `fleet run` as a workflow. Its lease is its record, and the `fleet` process its supervisor. */
function runsOf({ processes }: Host, { leases, finishedRuns }: ClaimsState): WorkflowRecord[] {
  const recordOf = ({ leaseId, workspace }: Lease, status: string, updatedAt: string): WorkflowRecord => ({
    id: leaseId,
    source: "fleet",
    workspace,
    status,
    updatedAt,
  });
  const current = [...leases.values()].flatMap((lease) => {
    if (!lease.run) return [];
    const liveness = processes.liveness(lease.run.supervisor);
    const supervisorPid = liveness === "alive" ? lease.run.supervisor.pid : undefined;
    return { ...recordOf(lease, "running", lease.claimedAt), supervisorPid, isUnseen: liveness === "unknown" };
  });
  const statusOf = (exitCode?: number) => (exitCode === undefined ? "lost" : exitCode === 0 ? "succeeded" : "failed");
  return [
    ...current,
    ...finishedRuns.map(({ lease, endedAt, exitCode }) => recordOf(lease, statusOf(exitCode), endedAt)),
  ];
}

function historyAfterMs({ FLEET_WORKFLOW_HISTORY_SECS: given }: NodeJS.ProcessEnv): number {
  if (!given || /^\d+$/.test(given)) return Number(given || DEFAULT_HISTORY_SECONDS) * 1000;
  throw new InvalidArgumentError(`FLEET_WORKFLOW_HISTORY_SECS must be a whole number of seconds, but is "${given}".`);
}
