import { randomUUID } from "node:crypto";
import { isAbsolute, join } from "node:path";
import type { Host } from "../adapters/host.js";
import { openLedger } from "../adapters/open-ledger.js";
import type { ProcessScan } from "../adapters/processes/process-table.js";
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
import { entryIn } from "../projections/entry.js";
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
    caller: string,
  ) {
    this.ledger = openLedger(claimsLedgerKind, host, directory, caller);
  }

  read(): { state: ClaimsState; evidence: LeaseEvidence } {
    const state = this.ledger.read();
    return { state, evidence: this.#evidence(this.host.clock.now()) };
  }

  /** Checks without the lock, to avoid preparing for a claim that would be refused. */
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
      const decided = claimLease(state, { ...terms, leaseId, expiresAt }, this.#evidence(now), steal);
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
    const [lease] = await this.#releasing((state) =>
      releaseLease(state, request, (held) => this.#holderLiveness()(held) === "alive"),
    );
    return lease as Lease;
  }

  async end(leaseId: string, exitCode?: number): Promise<void> {
    await this.#commit((state) => endLease(state, leaseId, exitCode));
  }

  async sweep(): Promise<Lease[]> {
    const swept: Lease[] = [];
    for (;;) {
      const batch = await this.#releasing((state, now) =>
        sweepLeases(state, this.#evidence(now)).slice(0, MOST_SWEPT_PER_COMMIT),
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

  #evidence(now: number): LeaseEvidence {
    const livenessOf = this.#holderLiveness();
    return { now, isHolderDead: (lease) => livenessOf(lease) === "dead" };
  }

  /** Looks up each lease's holder when first asked. A holder whose program outlives its wrapper is alive. */
  #holderLiveness(): (lease: Lease) => Liveness | undefined {
    const { processes } = this.host;
    const known = new Map<string, Liveness>();
    let scan: ProcessScan | undefined;
    return ({ leaseId, holder, jobId, runId = jobId }) =>
      holder &&
      entryIn(known, leaseId, () => {
        const liveness = processes.liveness(holder);
        if (liveness !== "dead" || !runId) return liveness;
        scan ??= processes.scan();
        return outlivesWrapper(scan, runId, holder) ? "alive" : "dead";
      });
  }
}

function leasesOf({ leases }: ClaimsState, events: LeaseEvent[]): Lease[] {
  return events.flatMap(({ leaseId }) => leases.get(leaseId) ?? []);
}
