import type { Ending, OpenClaim } from "../cluster/protocol.js";
import { spoolSizes } from "../cluster/protocol.js";
import { durationMsOf } from "../projections/job.js";
import { watchedJob } from "../projections/running-jobs.js";
import type { FleetStore } from "../state/fleet-store.js";
import { recordedJob } from "../state/job-history.js";
import type { Intents } from "./intents.js";

const NO_RECORD = "Its worker has no record of it, as after its state directory was restored or repaired";

/** The result of a claim that the worker is not now starting, from its own ledger. Nothing while the job or a hook runs. */
export function resultOf(store: FleetStore, claim: OpenClaim, intents: Intents): Ending | undefined {
  const { jobId, worker, claimId } = claim;
  const state = store.ledger.read();
  if (watchedJob(state, jobId)) return undefined;
  const [job, folder] = [recordedJob(store, jobId), store.folderOf(jobId)];
  const report = { type: "ended", jobId, worker, claimId } as const;
  if (!job?.end) {
    // A start is on disk before its program runs, so a ledger that is known to be whole proves that there was none.
    if (intents.notedAt(claimId) > (state.barrier ?? 0)) return { ...report, type: "returned" };
    return {
      ...report,
      sizes: spoolSizes(store.host, folder),
      outcome: { reason: "lost", error: NO_RECORD },
      ranMs: 0,
      hooks: [],
    };
  }
  const {
    type: _type,
    jobId: _jobId,
    agent: _agent,
    cwd: _cwd,
    status: _status,
    endedAt: _endedAt,
    ...outcome
  } = job.end;
  const hooks = (job.hooks ?? []).flatMap(({ end }) =>
    end && end.status !== "interrupted" ? { hook: end.hook, status: end.status, detail: end.detail } : [],
  );
  return { ...report, sizes: spoolSizes(store.host, folder), outcome, ranMs: durationMsOf(job) ?? 0, hooks };
}
