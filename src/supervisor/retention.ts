import { join } from "node:path";
import { pause } from "../common/clock.js";
import { parseDuration } from "../config/duration.js";
import { unlessDiskFull } from "../errors/disk.js";
import type { Fleet } from "../jobs/fleet.js";
import { isSettled } from "../projections/job.js";
import { defer } from "../state/deferred.js";
import { pathsIn, sizeOf } from "../state/disk-room.js";
import type { FleetStore } from "../state/fleet-store.js";
import { recordedJob } from "../state/job-history.js";
import { BackgroundTask } from "./background-task.js";

export interface Pruned {
  jobIds: string[];
  bytes: number;
}

const JOB_ID = /^job-(\d{4}-\d\d-\d\d)-[a-z0-9]+$/;
const DAY_MS = 86_400_000;
const JOBS_PER_COMMIT = 200;
const LONGEST_PAUSE_MS = 3_600_000;

/** Removes the output of jobs that ended longer ago than this. Their records stay. */
export async function pruneOutput(store: FleetStore, ageMs: number, { isDryRun = false } = {}): Promise<Pruned> {
  const { disk, clock } = store.host;
  const now = clock.now();
  const beganBefore = (jobId: string, instant: number) => Date.parse(JOB_ID.exec(jobId)?.[1] ?? "") <= instant;
  // The date in a herdctl job id can be a day ahead of UTC.
  const old = disk
    .list(join(store.stateDir, "jobs"))
    .filter((jobId) => beganBefore(jobId, now - ageMs + DAY_MS))
    .sort();
  const pruned: Pruned = { jobIds: [], bytes: 0 };
  while (old.length > 0) {
    store.ledger.read();
    const found = old.splice(0, JOBS_PER_COMMIT).flatMap((jobId) => prunable(store, jobId, now - ageMs, now) ?? []);
    const withOutput = found.flatMap(({ jobId, paths }) =>
      paths.length > 0 ? { jobId, bytes: sizeOf(disk, paths) } : [],
    );
    const bytes = withOutput.reduce((sum, job) => sum + job.bytes, 0);
    const jobIds = withOutput.map(({ jobId }) => jobId);
    pruned.jobIds.push(...jobIds);
    pruned.bytes += bytes;
    if (isDryRun) continue;
    const record = () => unlessDiskFull(() => store.ledger.commit(() => [{ type: "output.pruned", jobIds, bytes }]));
    const wasRecorded = jobIds.length === 0 || (await record());
    for (const { jobId, paths, keepsPrompt } of found) {
      // Keep a recent job's folder, since it stops the same id from being generated again on that day.
      const canRemoveFolder = !keepsPrompt && beganBefore(jobId, now - 2 * DAY_MS);
      for (const path of canRemoveFolder ? [store.folderOf(jobId).path] : paths) disk.remove(path);
    }
    // On a full disk the removal comes first, and usually makes room for its record.
    if (!wasRecorded && !(await record())) for (const job of withOutput) await defer(store, { kind: "pruned", ...job });
    await pause(clock);
  }
  return pruned;
}

function prunable(store: FleetStore, jobId: string, cutoff: number, now: number) {
  const { disk } = store.host;
  const folder = store.folderOf(jobId);
  const info = disk.stat(folder.path);
  if (!info?.isDirectory) return undefined;
  const job = recordedJob(store, jobId);
  // A folder with no record belongs to a start that was interrupted, or is still in progress.
  const isOld = job
    ? isSettled(job) && Date.parse(job.end?.endedAt ?? "") <= cutoff
    : info.modifiedMs <= Math.min(cutoff, now - DAY_MS);
  if (!isOld) return undefined;
  const paths = pathsIn(disk, folder.path);
  return { jobId, paths: paths.filter((path) => path !== folder.prompt), keepsPrompt: paths.includes(folder.prompt) };
}

/** A duty for the supervisor, which prunes as `retention` in the config asks. */
export function outputPruner(fleet: Fleet): () => void {
  const task = new BackgroundTask(fleet);
  return () => {
    const ageMs = parseDuration(fleet.loaded.config.fleet.retention?.job_output ?? "");
    if (ageMs === undefined) return;
    task.startIfDue(Math.min(ageMs, LONGEST_PAUSE_MS), () => fleet.underWay(pruneOutput(fleet.store, ageMs)));
  };
}
