import { freeSlotsOf } from "../../commands/admission.js";
import { skipEmptySource, skipOccurrence } from "../../commands/schedules.js";
import { backoffMs } from "../../common/backoff.js";
import { toError } from "../../errors/base.js";
import { DiskFullError } from "../../errors/disk.js";
import { WorkspaceOccupiedError } from "../../errors/occupancy.js";
import { ServiceError } from "../../errors/work.js";
import { refuseEarly } from "../../jobs/early-checks.js";
import type { Fleet } from "../../jobs/fleet.js";
import type { JobPlan } from "../../jobs/plan.js";
import { startItems } from "./items.js";

type ScheduleName = { agent: string; schedule: string };

const AFTER_FAILURE = { firstMs: 2000, longestMs: 300_000 };

/** Polls the work sources of due schedules. It does so in the background, so a slow source delays no other. */
export class SourcePoller {
  readonly #polls = new Map<string, { stop: AbortController; done: Promise<void> }>();
  /** After a failure, by schedule. The occurrence stays due meanwhile. */
  readonly #backoffs = new Map<string, { until: number; failures: number }>();

  constructor(private readonly fleet: Fleet) {}

  async poll(name: ScheduleName, makePlan: () => JobPlan | undefined): Promise<void> {
    const key = `${name.agent}/${name.schedule}`;
    const until = this.#backoffs.get(key)?.until ?? Number.NEGATIVE_INFINITY;
    const plan = !this.#polls.has(key) && this.fleet.store.host.clock.monotonic() >= until && makePlan();
    if (!plan) return;
    // There is no use in asking for work that could not start.
    await refuseEarly(this.fleet, plan);
    const stop = new AbortController();
    const done = this.#fillSlots(name, plan, makePlan, stop.signal)
      .then(
        () => void this.#backoffs.delete(key),
        (error) => (stop.signal.aborted ? undefined : this.#backOff(key, name, error)),
      )
      .catch((error) => this.fleet.watcher.onError(toError(error)))
      .finally(() => this.#polls.delete(key));
    this.#polls.set(key, { stop, done });
  }

  /** Aborts every poll, and resolves when all have ended. */
  async halt(): Promise<void> {
    for (const { stop } of this.#polls.values()) stop.abort();
    await Promise.all(Array.from(this.#polls.values(), ({ done }) => done));
  }

  async #fillSlots(
    { agent, schedule }: ScheduleName,
    plan: JobPlan,
    makePlan: () => JobPlan | undefined,
    stop: AbortSignal,
  ): Promise<void> {
    const { ledger } = this.fleet.store;
    const outcome = await startItems(this.fleet, makePlan, freeSlotsOf(ledger.read(), agent), stop);
    const occurrence = "passedOver" in outcome && plan.occurrence?.();
    if (!occurrence) return;
    const skip = { agent, schedule, occurrence, detail: outcome.passedOver };
    await ledger.commit((state, now) => skipEmptySource(state, skip, now));
  }

  async #backOff(key: string, { agent, schedule }: ScheduleName, error: unknown): Promise<void> {
    // The next check runs into the same lease or full disk, and reports it.
    if (error instanceof WorkspaceOccupiedError || error instanceof DiskFullError) return;
    const { store } = this.fleet;
    const failures = this.#backoffs.get(key)?.failures ?? 0;
    const askedMs = (error instanceof ServiceError && error.waitMs) || 0;
    const until = store.host.clock.monotonic() + Math.max(askedMs, backoffMs(AFTER_FAILURE, failures));
    this.#backoffs.set(key, { failures: failures + 1, until });
    if (!(error instanceof ServiceError)) throw error;
    await store.commitIfAny((state, now) =>
      skipOccurrence(state, { agent, schedule, reason: "work_source_failed", detail: error.message }, now),
    );
  }
}
