import { join } from "node:path";
import { watchedJob } from "../../projections/fleet.js";
import { durationMsOf } from "../../projections/job.js";
import { recordedJob } from "../jobs/history.js";
import type { FleetStore } from "../store.js";
import type { Ending, OpenClaim } from "./protocol.js";
import { spoolSizes } from "./protocol.js";

const NO_RECORD = "Its worker has no record of it, as after its state directory was restored or repaired";

/** What a worker's own ledger says came of a claim that it is no longer starting. Nothing while the job or a hook runs. */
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

/** The claims that this state directory has asked for and not started. No other may say that one of them never ran. */
export class Intents {
  readonly #directory: string;

  constructor(private readonly store: FleetStore) {
    this.#directory = join(store.stateDir, "intents");
    store.host.disk.makeDirectory(this.#directory);
  }

  note(claimId: string): void {
    this.store.host.disk.writeFile(join(this.#directory, claimId), "");
  }

  drop(claimId: string): void {
    this.store.host.disk.remove(join(this.#directory, claimId));
  }

  /** 0 if it never was. */
  notedAt(claimId: string): number {
    const { disk } = this.store.host;
    return (disk.list(this.#directory).includes(claimId) && disk.stat(join(this.#directory, claimId))?.modifiedMs) || 0;
  }

  dropOlderThan(instant: number, kept: string[]): void {
    for (const claimId of this.store.host.disk.list(this.#directory)) {
      if (!kept.includes(claimId) && this.notedAt(claimId) < instant) this.drop(claimId);
    }
  }
}
