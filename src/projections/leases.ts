import type { ClaimsEvent, LeaseClaimed } from "../events/claims.js";
import type { Projection } from "./projection.js";

export type Lease = Readonly<Omit<LeaseClaimed, "type"> & { claimedAt: string }>;

export interface FinishedRun {
  lease: Lease;
  endedAt: string;
  /** Absent if its end was never seen. */
  exitCode?: number;
}

export interface ClaimsState {
  /** Current leases, oldest first. One that has expired stays until it is released, swept or replaced. */
  leases: Map<string, Lease>;
  /** The last few `fleet run`s that are over. */
  finishedRuns: FinishedRun[];
}

/** What must be known of the machine to tell whether a lease is live. */
export interface LeaseEvidence {
  now: number;
  /** Whether the holder of a process-bound lease is known to be dead. Each answer costs a look at the process table. */
  isHolderDead(lease: Lease): boolean;
}

const MOST_FINISHED_RUNS = 20;

export const leaseProjection: Projection<ClaimsState, ClaimsEvent, { leases: Lease[]; finishedRuns: FinishedRun[] }> = {
  version: 3,
  initial: () => ({ leases: new Map(), finishedRuns: [] }),
  evolve(state, event, { at }) {
    if (event.type === "ledger.repaired") return;
    const lease = state.leases.get(event.leaseId);
    if (event.type === "lease.claimed") {
      const { type: _, ...claimed } = event;
      state.leases.set(event.leaseId, Object.assign(claimed, { claimedAt: at }));
    } else if (lease && event.type === "lease.renewed") {
      state.leases.set(event.leaseId, { ...lease, expiresAt: event.expiresAt, agent: event.agent });
    } else if (lease && event.type === "lease.released") {
      state.leases.delete(event.leaseId);
      if (lease.run)
        state.finishedRuns = [...state.finishedRuns, { lease, endedAt: at, exitCode: event.exitCode }].slice(
          -MOST_FINISHED_RUNS,
        );
    }
  },
  save: ({ leases, finishedRuns }) => ({ leases: [...leases.values()], finishedRuns }),
  restore: ({ leases, finishedRuns }) => ({
    leases: new Map(leases.map((lease) => [lease.leaseId, lease])),
    finishedRuns,
  }),
};

export function isLive(lease: Lease, { now, isHolderDead }: LeaseEvidence): boolean {
  return lease.expiresAt === undefined ? !isHolderDead(lease) : Date.parse(lease.expiresAt) > now;
}

export function liveLeases({ leases }: ClaimsState, evidence: LeaseEvidence): Lease[] {
  return [...leases.values()].filter((lease) => isLive(lease, evidence));
}

export function kindOf({ jobId, eventId, holder }: Lease): "job" | "handler" | "run" | "claim" {
  return jobId ? "job" : eventId ? "handler" : holder ? "run" : "claim";
}

/** One sentence that says who holds the lease, and until when. */
export function describeLease({ leaseId, owner, party, workspace, expiresAt, holder, jobId, eventId }: Lease): string {
  const group = party === owner ? "" : ` of group "${party}"`;
  const work = jobId ? `job ${jobId}` : eventId ? `the handler of ${eventId}` : `pid ${holder?.pid}`;
  const until = expiresAt ? `until ${expiresAt}` : `while ${work} runs`;
  return `${workspace.path.replaceAll("\n", "\\n")} is claimed by "${owner}"${group} (${leaseId}) ${until}`;
}
