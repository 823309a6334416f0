import { randomUUID } from "node:crypto";
import { isAbsolute, join } from "node:path";
import type { Host } from "../adapters/host.js";
import { openLedger } from "../adapters/open-ledger.js";
import {
  type Contender,
  claimLease,
  endLease,
  type LeaseRequest,
  refuseIfBlocked,
  releaseLease,
  sweepLeases,
} from "../commands/leases.js";
import { herdbookHome } from "../config/home.js";
import { toError } from "../errors/base.js";
import { LedgerUnavailableError } from "../errors/ledger.js";
import type { ClaimsEvent, LeaseEvent } from "../events/claims.js";
import { isoTime } from "../events/commit.js";
import type { Liveness } from "../events/process-identity.js";
import { CLAIMS_KEYS_VERSION, claimsKeysOf } from "../projections/keys.js";
import { type ClaimsState, type Lease, type LeaseEvidence, leaseProjection } from "../projections/leases.js";
import { outlivesWrapper } from "../runs/run.js";
import type { LedgerKind } from "../store/fold.js";
import type { Ledger } from "../store/ledger.js";
import { prepareStateDirectory } from "../store/state-directory.js";

const EVENT_TYPES: Record<ClaimsEvent["type"], true> = {
  "ledger.repaired": true,
  "lease.claimed": true,
  "lease.renewed": true,
  "lease.released": true,
};
const MOST_SWEPT_PER_COMMIT = 1000;

export const claimsLedgerKind: LedgerKind<ClaimsState, ClaimsEvent> = {
  format: 1,
  eventTypes: new Set(Object.keys(EVENT_TYPES)),
  loadSchema: async () => (await import("../events/claims.js")).claimsEvent,
  projection: leaseProjection,
  keysVersion: CLAIMS_KEYS_VERSION,
  keysOf: claimsKeysOf,
};

export function claimsDirectory(env: NodeJS.ProcessEnv): string {
  const directory = join(herdbookHome(env), "claims");
  if (isAbsolute(directory)) return directory;
  throw new LedgerUnavailableError(
    directory,
    "would differ from folder to folder: HERDBOOK_HOME must be an absolute path.",
  );
}

/** The machine's one ledger of workspace leases. */
export class Claims {
  readonly ledger: Ledger<ClaimsState, ClaimsEvent>;

  constructor(
    readonly host: Host,
    readonly directory: string,
    asker: string,
  ) {
    this.ledger = openLedger(claimsLedgerKind, host, directory, asker);
  }

  read(): { state: ClaimsState; evidence: LeaseEvidence } {
    const state = this.ledger.read();
    return { state, evidence: this.#evidence(state, this.host.clock.now()) };
  }

  /** A look ahead, which saves preparing for a claim that would be refused. */
  refuseIfBlocked(wanted: Contender): void {
    const { state, evidence } = this.read();
    refuseIfBlocked(state, wanted, evidence);
  }

  /** Give `ttlMs` for a claim, or `holder` for a process-bound lease. */
  async claim(request: Omit<LeaseRequest, "leaseId" | "expiresAt"> & Contender & { ttlMs?: number; steal?: boolean }) {
    const { ttlMs, steal, ...terms } = request;
    const leaseId = `lease-${randomUUID().slice(-12)}`;
    let displaced: Lease[] = [];
    const events = await this.#commit((state, now) => {
      const expiresAt = ttlMs === undefined ? undefined : isoTime(now + ttlMs);
      const decided = claimLease(state, { ...terms, leaseId, expiresAt }, this.#evidence(state, now), steal);
      displaced = leasesOf(
        state,
        decided.filter((event) => event.type === "lease.released" && event.reason === "stolen"),
      );
      return decided;
    });
    const last = events.at(-1) as LeaseEvent;
    // From the event and not the state, in which a rival's steal may already have landed.
    const lease: Lease = {
      ...terms,
      claimedAt: this.#claimedAt(last.leaseId),
      leaseId: last.leaseId,
      expiresAt: "expiresAt" in last ? last.expiresAt : undefined,
    };
    return { lease, displaced, isRenewal: last.type === "lease.renewed" };
  }

  async release(request: { path: string; owner: string; leaseId?: string }): Promise<Lease> {
    const [lease] = await this.#releasing((state) => releaseLease(state, request, this.#holders(state, "alive")));
    return lease as Lease;
  }

  async end(leaseId: string, exitCode?: number): Promise<void> {
    await this.#commit((state) => endLease(state, leaseId, exitCode));
  }

  async sweep(): Promise<Lease[]> {
    const swept: Lease[] = [];
    for (;;) {
      const batch = await this.#releasing((state, now) =>
        sweepLeases(state, this.#evidence(state, now)).slice(0, MOST_SWEPT_PER_COMMIT),
      );
      swept.push(...batch);
      if (batch.length < MOST_SWEPT_PER_COMMIT) return swept;
    }
  }

  async #releasing(decide: (state: ClaimsState, now: number) => LeaseEvent[]): Promise<Lease[]> {
    let leases: Lease[] = [];
    await this.#commit((state, now) => {
      const events = decide(state, now);
      leases = leasesOf(state, events);
      return events;
    });
    return leases;
  }

  async #commit(decide: (state: ClaimsState, now: number) => LeaseEvent[]): Promise<LeaseEvent[]> {
    try {
      prepareStateDirectory(this.host.disk, this.directory, []);
    } catch (error) {
      throw new LedgerUnavailableError(this.ledger.path, `cannot be used: ${toError(error).message}`, error);
    }
    return ((await this.ledger.commit(decide))?.events ?? []) as LeaseEvent[];
  }

  #claimedAt(leaseId: string): string {
    return this.ledger.read().leases.get(leaseId)?.claimedAt ?? isoTime(this.host.clock.now());
  }

  #evidence(state: ClaimsState, now: number): LeaseEvidence {
    return { now, deadHolders: this.#holders(state, "dead") };
  }

  /** The ids of the process-bound leases whose holder stands so. One whose program outlives its wrapper is alive. */
  #holders({ leases }: ClaimsState, liveness: Liveness): Set<string> {
    const { processes } = this.host;
    const bound = [...leases.values()].filter(({ holder, jobId, runId = jobId }) => {
      if (!holder) return false;
      const own = processes.liveness(holder);
      return (own === "dead" && runId && outlivesWrapper(processes, runId, holder) ? "alive" : own) === liveness;
    });
    return new Set(bound.map(({ leaseId }) => leaseId));
  }
}

function leasesOf({ leases }: ClaimsState, events: LeaseEvent[]): Lease[] {
  return events.flatMap(({ leaseId }) => leases.get(leaseId) ?? []);
}
