import { DelegateRecords } from "../adapters/delegate/records.js";
import { Census } from "../adapters/detection/census.js";
import type { Host } from "../adapters/host.js";
import { homeOf } from "../config/home.js";
import { InvalidArgumentError } from "../errors/base.js";
import type { Workspace } from "../events/claims.js";
import type { ProcessIdentity } from "../events/process-identity.js";
import { type Actor, actorsOf, type Lane, lanesOf, partiesOf, type SeenAgent } from "../projections/actors.js";
import { type ClaimsState, type Lease, leaseProjection, liveLeases } from "../projections/leases.js";
import { type Caller, partiesNamed } from "../projections/occupancy.js";
import { type WorkflowRecord, type WorkflowState, workflowStateOf } from "../projections/workflows.js";
import { ancestorsOf } from "../projections/workspace.js";
import { Claims, claimsDirectory } from "./claims.js";
import { type Source, Sources } from "./sources.js";

/** What one `fleet` command works with. */
export interface Context {
  host: Host;
  env: NodeJS.ProcessEnv;
  sources: Sources;
  caller: string;
  /** Recorded observations, to use instead of inspecting this machine. */
  sightings?: Sightings;
  /** A claims ledger that is already open, or that is rewound to a past moment. */
  claims?: Claims;
}

/** What the machine shows beyond the claims ledger. It holds no command line, since those can hold secrets. */
export interface Sightings {
  agents: SeenAgent[];
  /** The caller, and then its ancestors. */
  lineage: ProcessIdentity[];
  lanes: Lane[];
  workflows: WorkflowRecord[];
  sources: Source[];
}

/** All the evidence there is on who works where. A source that failed is noted, and counts as empty here. */
export interface Survey {
  sightings: Sightings;
  live: Lease[];
  stale: Lease[];
  actors: Actor[];
  workflows(): (WorkflowRecord & { state: WorkflowState })[];
  /** With a name, the caller is that party. With none, it is whatever its place in the process tree makes it. */
  callerAs(name: string | undefined): Caller;
}

const DEFAULT_HISTORY_SECONDS = 1800;

export function openClaims({ host, env, caller, claims }: Context): Claims {
  return claims ?? new Claims(host, claimsDirectory(env), caller);
}

export function survey(context: Context, asked?: Workspace): Survey {
  const { host, env, sources } = context;
  const nothing = {
    state: leaseProjection.initial(),
    evidence: { now: host.clock.now(), isHolderDead: () => false },
  };
  const { state, evidence } = sources.read("claims", () => openClaims(context).read()) ?? nothing;
  const live = liveLeases(state, evidence);
  const leased = [...state.leases.values()].map(({ workspace }) => workspace.path);
  const sightings =
    context.sightings ?? inspectMachine(context, [...leased, ...(asked ? ancestorsOf(asked.path) : [])]);
  sources.add(sightings.sources);
  const { agents, lineage } = sightings;
  const lanes = [...lanesOf(live), ...sightings.lanes];

  return {
    sightings,
    live,
    stale: [...state.leases.values()].filter((lease) => !live.includes(lease)),
    actors: actorsOf(agents, lanes, live),
    workflows() {
      const afterMs = historyAfterMs(env);
      const records = [...runsOf(host, state), ...sightings.workflows];
      return records.map((record) => ({ ...record, state: workflowStateOf(record, evidence.now, afterMs) }));
    },
    callerAs(name) {
      return {
        lineage,
        parties: new Set(name === undefined ? partiesOf(lineage, lanes, live) : partiesNamed(name, live)),
      };
    },
  };
}

/** Reads the process table, and then delegate's records: in `places`, and wherever an agent or a supervisor is. */
function inspectMachine({ host, env }: Context, places: string[]): Sightings {
  const sources = new Sources();
  const seen = sources.read("processes", () => {
    const census = new Census(host, env);
    return { census, ...census.agents() };
  });
  const { census, agents = [], unplaced = [] } = seen ?? {};
  sources.notePartial("processes", unplaced);

  const directories = [
    ...places,
    ...agents.map(({ workspace }) => workspace.path),
    ...(census?.supervisedDirectories() ?? []),
  ];
  const delegate = sources.read("delegate", () => new DelegateRecords(host, census).read(homeOf(env), directories));
  const { lanes = [], workflows = [], faults = [] } = delegate ?? {};
  sources.notePartial("delegate", faults);
  return { agents, lineage: census?.lineageOf(host.processes.self.pid) ?? [], lanes, workflows, sources: sources.all };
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
