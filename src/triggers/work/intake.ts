import { skipEmptySource, skipOccurrence } from "../../commands/schedules.js";
import type { WorkSource } from "../../config/work-source.js";
import { toError } from "../../errors/base.js";
import { DiskFullError } from "../../errors/disk.js";
import { WorkspaceOccupiedError } from "../../errors/occupancy.js";
import { ServiceError, WorkItemTakenError, WorkSourceError } from "../../errors/work.js";
import { refuseEarly } from "../../jobs/admission.js";
import type { Fleet } from "../../jobs/fleet.js";
import { launch } from "../../jobs/launch.js";
import type { JobPlan } from "../../jobs/plan.js";
import { recordedItems } from "../../jobs/work-items.js";
import type { Job } from "../../projections/job.js";

export interface Started {
  job: Job;
  plan: JobPlan;
}

type ScheduledPlan = JobPlan & Required<Pick<JobPlan, "occurrence">>;
type NothingFree = { passedOver: string | undefined };

const FIRST_REST_MS = 2000;
const LONGEST_REST_MS = 300_000;

/** Starts jobs on the items of work sources. A schedule's source is asked in the background, and holds up no other. */
export class Intake {
  readonly #asking = new Map<string, { stop: AbortController; done: Promise<void> }>();
  /** After a failure, by schedule. The occurrence stays due meanwhile. */
  readonly #rests = new Map<string, { until: number; failures: number }>();

  constructor(private readonly fleet: Fleet) {}

  /** For a job that was asked for by hand. */
  async startNow(source: WorkSource, plan: JobPlan): Promise<Started> {
    const agent = plan.agent.config.qualifiedName;
    await refuseEarly(this.fleet, plan);
    const started = await this.#startFirst(source, plan, new AbortController().signal).catch((error) => {
      throw error instanceof ServiceError
        ? new WorkSourceError(agent, "WORK_SOURCE_FAILED", `its work source failed: ${error.message}`)
        : error;
    });
    if (started && "passedOver" in started) {
      const why = started.passedOver ? `: ${started.passedOver}` : "";
      throw new WorkSourceError(agent, "WORK_SOURCE_EMPTY", `its work source has nothing to do${why}`);
    }
    return started as Started;
  }

  async poll(source: WorkSource, plan: ScheduledPlan): Promise<void> {
    const key = `${plan.agent.config.qualifiedName}/${plan.facts.schedule}`;
    const isResting =
      this.fleet.store.host.clock.monotonic() < (this.#rests.get(key)?.until ?? Number.NEGATIVE_INFINITY);
    if (this.#asking.has(key) || isResting) return;
    // There is no use in asking for work that could not start.
    await refuseEarly(this.fleet, plan);
    const stop = new AbortController();
    const done = this.#fire(key, source, plan, stop.signal)
      .catch((error) => this.fleet.watcher.onError(toError(error)))
      .finally(() => this.#asking.delete(key));
    this.#asking.set(key, { stop, done });
  }

  /** Resolves when no source is being asked. */
  async halt(): Promise<void> {
    for (const { stop } of this.#asking.values()) stop.abort();
    await Promise.all(Array.from(this.#asking.values(), ({ done }) => done));
  }

  async #fire(key: string, source: WorkSource, plan: ScheduledPlan, stop: AbortSignal): Promise<void> {
    const { ledger, host } = this.fleet.store;
    const [agent, schedule = ""] = [plan.agent.config.qualifiedName, plan.facts.schedule];
    try {
      const started = await this.#startFirst(source, plan, stop);
      if (started && "passedOver" in started) {
        const occurrence = plan.occurrence();
        await ledger.commit((state, now) =>
          skipEmptySource(state, agent, schedule, occurrence, now).map((skip) =>
            Object.assign(skip, { detail: started.passedOver }),
          ),
        );
      }
      this.#rests.delete(key);
    } catch (error) {
      // The next check meets the claim or the full disk itself, and reports it.
      if (stop.aborted || error instanceof WorkspaceOccupiedError || error instanceof DiskFullError) return;
      const failures = (this.#rests.get(key)?.failures ?? 0) + 1;
      const askedMs = (error instanceof ServiceError && error.waitMs) || 0;
      const restMs = Math.max(askedMs, Math.min(FIRST_REST_MS * 2 ** (failures - 1), LONGEST_REST_MS));
      this.#rests.set(key, { failures, until: host.clock.monotonic() + restMs });
      if (!(error instanceof ServiceError)) throw error;
      await this.fleet.store.commitIfAny((state, now) =>
        skipOccurrence(state, { agent, schedule, reason: "work_source_failed", detail: error.message }, now),
      );
    }
  }

  /** Gives nothing if the occurrence was no longer due. */
  async #startFirst(source: WorkSource, bare: JobPlan, stop: AbortSignal): Promise<Started | NothingFree | undefined> {
    const { candidatesOf } = await import("./sources.js");
    let passedOver: string | undefined;
    const candidates = candidatesOf(this.fleet.store, source, bare, stop, (summary) => (passedOver = summary));
    for await (const { item, checkItems } of candidates) {
      const plan = {
        ...bare,
        facts: { ...bare.facts, workItems: recordedItems([item]) },
        checkItems,
        hasFreeItems: true,
      };
      try {
        const job = await launch(this.fleet, plan);
        return job && { job, plan };
      } catch (error) {
        if (!(error instanceof WorkItemTakenError)) throw error;
      }
    }
    return { passedOver };
  }
}
