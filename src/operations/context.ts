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

/** What a caller gives a read operation. The expensive parts are functions, so that each is opened only if used. */
export interface ReadContext {
  host: Host;
  /** Absent outside any fleet's folder, where there are still leases and dispatch events. */
  store?: FleetStore;
  /** The agents and schedules in use. Empty if there is no fleet. */
  outline(): Promise<FleetOutline>;
  /** The fleet, claims and dispatch ledgers. */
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
  /** The context's creator must keep this watcher running, or hand its jobs over. */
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
  /** Gives the job's plan, which results leave out because its filled-in variables may hold secrets. */
  onStarted?(started: Started): void;
  /** Called when the wait begins for a job, and again for each retry. */
  onAttempt?(jobId: string): void;
  onQueued?(jobId: string, reason: string): void;
  /** It is awaited, so that the caller can show all of the job's output before its end. */
  onRunning?(jobId: string, worker: string | undefined): Promise<void>;
  onSlowHook?(title: string): void;
  onEnded?(report: JobReport): void;
  /** A retry is due, and cannot start yet. */
  onRetryWait?(reason: string): void;
  /** Abort this to stop waiting for hooks. They keep running. */
  leaveHooks?: AbortSignal;
  /** Abort this to stop waiting for retries, and to start no more of them. */
  leaveRetries?: AbortSignal;
}

export function requireStore({ store }: Pick<ReadContext, "store">): FleetStore {
  if (store) return store;
  throw new FleetManagerError("No fleet was found here.", { code: "NOT_FOUND" });
}

/**
 * The qualified name to filter records by. An agent that has left the config still has a history, so the ledger's
 * names count too. An unknown name is an error, except at a past moment, when the agent may not have existed yet.
 */
export async function agentFilter(context: ReadContext, name: string | undefined): Promise<string | undefined> {
  const { store } = context;
  if (name === undefined || !store || store.ledger.read().agents.has(name)) return name;
  const outline = await context.outline();
  return matchAgentOrRecorded(store, outline, name) ?? (context.isPast ? name : requireAgent(outline.agents, name)[0]);
}

/** Tries an exact match in the ledger, then the configured agents, and then agents that have been removed. */
export function matchAgentOrRecorded(store: FleetStore, { agents }: FleetOutline, name: string): string | undefined {
  const recorded = store.ledger.read().agents;
  return recorded.has(name) ? name : (matchAgent(agents, name) ?? matchAgent(recorded, name));
}
