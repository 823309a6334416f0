import type { Mask } from "../adapters/mask.js";
import type { OpenClaim } from "../cluster/protocol.js";
import { entryIn } from "../projections/entry.js";
import type { FleetStore } from "../state/fleet-store.js";
import type { CheckIn } from "./contact.js";
import { Intents } from "./intents.js";
import { resultOf } from "./results.js";
import { Spool } from "./spool.js";

/** How long an intent is kept that the coordinator does not list. */
const INTENT_MS = 3_600_000;

/** All that a worker has yet to report: a spool for each of its open claims. */
export class Outbox {
  readonly intents: Intents;
  /** Whether the last check-in was answered. Nothing is sent otherwise. */
  isAnswered = false;
  answeredAt = Number.NEGATIVE_INFINITY;
  readonly #spools = new Map<string, Spool>();

  constructor(
    private readonly store: FleetStore,
    private readonly send: (message: Buffer) => void,
    private readonly currentMask: () => Mask,
  ) {
    this.intents = new Intents(store);
  }

  get spools(): Spool[] {
    return [...this.#spools.values()];
  }

  /** Whether the coordinator has all the output of the jobs that have ended. */
  get isCaughtUp(): boolean {
    return this.isAnswered && this.spools.every(({ claim }) => this.store.ledger.read().jobs.has(claim.jobId));
  }

  open(claim: OpenClaim): Spool {
    return entryIn(this.#spools, claim.claimId, () => new Spool(this.store, claim, this.send, this.currentMask()));
  }

  pump(spool: Spool): void {
    if (!this.isAnswered) return;
    const ending = spool.hasEnding ? undefined : resultOf(this.store, spool.claim, this.intents);
    if (ending) spool.endWith(ending);
    spool.pump();
  }

  /** Only the spools from `before` the question can be closed: a claim granted since may be missing from its answer. */
  reconcile(answer: CheckIn | undefined, before: Spool[]): void {
    this.isAnswered = answer !== undefined;
    if (!answer) return;
    const { clock } = this.store.host;
    this.answeredAt = clock.monotonic();
    const open = answer.claims.map(({ claimId }) => claimId);
    for (const { claim } of before) if (!open.includes(claim.claimId)) this.#spools.delete(claim.claimId);
    for (const claim of answer.claims) this.open(claim).confirm(claim.sizes, answer.isBreak);
    this.intents.dropOlderThan(clock.now() - INTENT_MS, open);
  }
}
