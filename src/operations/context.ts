import type { Host } from "../adapters/host.js";
import type { JobReport } from "../audit/job-report.js";
import type { Ledgers } from "../audit/ledgers.js";
import type { FleetOutline } from "../commands/configure.js";
import { matchAgent, requireAgent } from "../config/agent-names.js";
import type { LoadedFleet } from "../config/types.js";
import { FleetManagerError } from "../errors/base.js";
import type { Fleet } from "../jobs/fleet.js";
import type { Started } from "../jobs/plan.js";
import type { Watcher } from "../jobs/watcher.js";
import type { FleetStore } from "../state/fleet-store.js";
import type { ConfigOnDisk } from "../state/running-config.js";

/** What an interface gives an operation to read. The costly parts are functions, so that each is opened only if used. */
export interface ReadContext {
  host: Host;
  /** Absent outside any fleet's folder, where there are still leases and dispatch events. */
  store?: FleetStore;
  /** The agents and schedules in use. Empty if there is no fleet. */
  outline(): Promise<FleetOutline>;
  /** The fleet's ledger with those of leases and dispatch events. */
  ledgers(): Promise<Ledgers>;
  /** Absent in the past, in a fixture, and for a library manager, whose config is its own. */
  onDisk?: ConfigOnDisk;
  /** The ledgers are rewound, and the clock stands still. */
  isPast?: boolean;
  /** In a fixture: the folder that relative paths start from. */
  recordedCwd?: string;
}

export interface WriteContext extends ReadContext {
  store: FleetStore;
  /** Whoever made the context keeps this watcher running, or hands its jobs over. */
  watcher: Watcher;
  /** Puts the outline in the ledger, unless a supervisor has recorded its own. */
  recordOutline(): Promise<void>;
  loadConfig(): Promise<LoadedFleet>;
  /** The loaded config on a prepared state directory, for starting work. */
  loadFleet(): Promise<Fleet>;
  listener?: Listener;
}

/** For a caller that shows progress while it starts a job or waits for one. */
export interface Listener {
  /** The plan has variables filled in, which may hold secrets, so it is in no result. */
  onStarted?(started: Started): void;
  /** The wait begins for this job, or moves on to this retry. */
  onAttempt?(jobId: string): void;
  onQueued?(jobId: string, reason: string): void;
  /** It is awaited, so that the caller can show all of the job's output before its end. */
  onRunning?(jobId: string, worker: string | undefined): Promise<void>;
  onSlowHook?(title: string): void;
  onEnded?(report: JobReport): void;
  /** A retry is due, and cannot start yet. */
  onRetryWait?(reason: string): void;
  /** Once it is aborted, hooks are not waited for. They go on. */
  leaveHooks?: AbortSignal;
  /** Once it is aborted, no further attempt is waited for or started. */
  leaveRetries?: AbortSignal;
}

export function requireStore({ store }: Pick<ReadContext, "store">): FleetStore {
  if (store) return store;
  throw new FleetManagerError("No fleet was found here.", { code: "NOT_FOUND" });
}

/**
 * The qualified name to filter records by. An agent that has left the config still has a history, so the ledger's
 * names count too. A name that neither knows is an error, except in the past, where the agent may be yet to come.
 */
export async function agentFilter(context: ReadContext, name: string | undefined): Promise<string | undefined> {
  const { store } = context;
  if (name === undefined || !store || store.ledger.read().agents.has(name)) return name;
  const outline = await context.outline();
  return matchAgentOrRecorded(store, outline, name) ?? (context.isPast ? name : requireAgent(outline.agents, name)[0]);
}

/** A name that the ledger has exactly comes first, then the agents in use, and then those that have left. */
export function matchAgentOrRecorded(store: FleetStore, { agents }: FleetOutline, name: string): string | undefined {
  const recorded = store.ledger.read().agents;
  return recorded.has(name) ? name : (matchAgent(agents, name) ?? matchAgent(recorded, name));
}
