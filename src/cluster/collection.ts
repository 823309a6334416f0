import type { RunFolder } from "../adapters/processes/run-folder.js";
import { isAwaited, recordReport, returnJob } from "../commands/cluster.js";
import { DEFAULT_GRACE_MS } from "../commands/jobs.js";
import { workerNamed } from "../projections/cluster.js";
import type { FleetState } from "../projections/fleet-state.js";
import { jobsOfWorker } from "../projections/running-jobs.js";
import type { FleetStore } from "../state/fleet-store.js";
import { recordedJob } from "../state/job-history.js";
import type { Disk } from "../store/disk.js";
import type { Placement } from "./placement.js";
import { type OpenClaim, type Report, spoolFiles, spoolSizes } from "./protocol.js";

// The coordinator's end of each worker's outbox: it lists what has yet to arrive, and stores what does.

export function openClaimsOf(store: FleetStore, worker: string): OpenClaim[] {
  const state = store.ledger.read();
  const owed = (workerNamed(state.workers, worker)?.owed ?? []).flatMap((jobId) => recordedJob(store, jobId) ?? []);
  return [...jobsOfWorker(state, worker), ...owed].map(({ start: { jobId }, assignment, stop, end }) => ({
    jobId,
    worker,
    claimId: assignment?.claimId ?? "",
    sizes: spoolSizes(store.host, store.folderOf(jobId)),
    // One that was declared lost has given up its slot, and perhaps its work item.
    graceMs: stop?.graceMs ?? (end && DEFAULT_GRACE_MS),
  }));
}

export async function collect(store: FleetStore, placement: Placement, report: Report, body: Buffer): Promise<void> {
  const { ledger, host } = store;
  const jobIn = (state: FleetState) => state.jobs.get(report.jobId) ?? recordedJob(store, report.jobId);
  const job = jobIn(ledger.read());
  if (report.type === "declined")
    return job && placement.decline(job, report.worker, report.detail, host.clock.monotonic());
  if (!isAwaited(ledger.read(), job, report)) return;
  const folder = store.folderOf(report.jobId);
  if (report.type === "output") return appendOnce(host.disk, folder, report, body);
  placement.noteResult(report.worker, report.type === "returned");
  if (report.type === "returned") await ledger.commit((state, now) => returnJob(state, jobIn(state), report, now));
  // A job ends only with its output whole. The worker sends again what has not arrived.
  else if (spoolSizes(host, folder).every((size, file) => size >= (report.sizes[file] ?? 0)))
    await ledger.commit((state, now) => recordReport(state, jobIn(state), report, now));
}

/** Ignores bytes that are already stored, and bytes that would leave a gap. */
function appendOnce(
  disk: Disk,
  folder: RunFolder,
  { file, offset }: { file: number; offset: number },
  bytes: Buffer,
): void {
  const path = spoolFiles(folder)[file];
  if (!path) return;
  const size = disk.stat(path)?.size ?? 0;
  if (offset > size || offset + bytes.length <= size) return;
  if (size === 0) disk.makeDirectory(folder.path);
  const opened = disk.open(path, "create");
  try {
    opened?.append(bytes.subarray(size - offset));
  } finally {
    opened?.close();
  }
}
