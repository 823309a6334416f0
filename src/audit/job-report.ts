import { explainFailure, metadataOf } from "../jobs/metadata.js";
import { phaseOf } from "../jobs/phase.js";
import type { Job } from "../projections/job.js";
import type { FleetStore } from "../state/fleet-store.js";
import { describeEvent } from "./logs/describe.js";

export type JobReport = ReturnType<typeof jobReportOf>;

const RETRY_STATUSES = { "retry.planned": "planned", "retry.started": "started", "retry.dropped": "dropped" } as const;

/** Everything that is shown about one job. */
export function jobReportOf(store: FleetStore, job: Job) {
  const { start, end, retry, lateEnd, hooks = [] } = job;
  return {
    job: metadataOf(store, job),
    phase: phaseOf(store, job),
    /** Why it did not complete, with the last line of its stderr. */
    failure: end && end.status !== "completed" ? explainFailure(store, job) : undefined,
    /** Why no worker has claimed it. */
    wait: job.wait,
    workItems: start.workItems,
    hooks: hooks.flatMap(({ end }) =>
      end && end.status !== "interrupted" ? { title: end.title, status: end.status, text: describeEvent(end)[1] } : [],
    ),
    retry: retry && {
      status: RETRY_STATUSES[retry.type],
      dueAt: retry.type === "retry.planned" ? retry.dueAt : undefined,
      text: describeEvent(retry)[1],
    },
    /** What its worker reported after it was recorded as lost. */
    lateResult: lateEnd && describeEvent(lateEnd)[1],
    prunedAt: job.prunedAt,
  };
}
