import { basename, dirname, join, resolve } from "node:path";
import { parseExactObject } from "../adapters/exact-json.js";
import type { RunFolder } from "../adapters/processes/run-folder.js";
import { realDirectory } from "../adapters/real-directory.js";
import { canonicalPath } from "../adapters/workspaces.js";
import { resolvePath } from "../config/environment.js";
import { herdbookHome } from "../config/home.js";
import type { JobStarted } from "../events/job.js";
import { CAPABILITIES } from "../events/runtime.js";
import type { Job } from "../projections/job.js";
import { fleetKey } from "../projections/keys.js";
import { isWithin } from "../projections/workspace.js";
import type { FleetStore } from "../state/fleet-store.js";
import { bestEffort } from "../store/cache-file.js";
import { type Disk, type FileInfo, isSameFile, withFile } from "../store/disk.js";
import type { JobPlan } from "./plan.js";

// A job gives its hooks metadata in a file of its own, or else in its agent's `metadata_file`, which other jobs may share.

export const METADATA_VARIABLE = "HERDBOOK_METADATA_FILE";

const DEFAULT_NAME = "metadata.json";
const LARGEST_BYTES = 1024 * 1024;
/** Far deeper JSON can be parsed but not written again. */
const MOST_LEVELS = 200;

/** The files that may hold a job's metadata, as recorded at the job's start. */
export interface MetadataFiles {
  /** The job's own file, where that is not in its folder. */
  ownPath?: string;
  /** The agent's `metadata_file`. */
  path: string;
  /** Tells a file that the job wrote from one that an earlier job left. */
  before?: FileInfo;
  /** The ledger's last commit when `before` was seen. */
  seq?: number;
}

/** Where the job's metadata is kept. A command on the host writes it there itself. */
export function keptMetadataPath(folder: RunFolder): string {
  return `${folder.path}/${DEFAULT_NAME}`;
}

/** A model or a container cannot reach the state directory, so its job's own file has a folder elsewhere. */
export function outsideMetadataPath({ agent: { config }, env, facts }: JobPlan, jobId: string): string | undefined {
  const isConfined = !facts.remote && (CAPABILITIES[config.runtime].hasModel || config.docker?.enabled);
  if (!isConfined) return undefined;
  const home = herdbookHome(env);
  return resolve(bestEffort(() => canonicalPath(home)) ?? home, "metadata", jobId, DEFAULT_NAME);
}

/** Records a custom `metadata_file` in the job's folder, so that other jobs can tell if they share it. */
export function announceMetadataFile({ host }: FleetStore, plan: JobPlan, folder: RunFolder): void {
  if (plan.agent.config.metadata_file) host.disk.writeFile(announcementPath(folder), sharedPathOf(plan));
}

export function metadataFilesOf({ host, ledger }: FleetStore, plan: JobPlan, jobId: string): MetadataFiles {
  const path = sharedPathOf(plan);
  const { seq } = ledger.head;
  return { ownPath: outsideMetadataPath(plan, jobId), path, seq, before: bestEffort(() => host.disk.stat(path)) };
}

/** Copies the metadata at the job's end, before the next job can overwrite the shared file. */
export function keepMetadata(store: FleetStore, job: Job, { ownPath, path, before, seq }: MetadataFiles): void {
  const { disk } = store.host;
  const { jobId, cwd, container } = job.start;
  const folder = store.folderOf(jobId);
  const kept = keptMetadataPath(folder);
  bestEffort(() => {
    const own = ownPath && readWithin(disk, ownPath, dirname(ownPath));
    if (own) disk.writeFile(kept, own);
    if (disk.stat(kept) || isSameFile(disk.stat(path), before)) return;
    const shared = readWithin(disk, path, container ? cwd : "/");
    if (!shared) return;
    const other = otherWriterOf(store, jobId, path, seq ?? job.seq);
    if (other) disk.writeFile(otherWriterPath(folder), other);
    else disk.writeFile(kept, shared);
  });
}

/** The job's saved metadata, or why a file that changed during the job is left out. */
export function keptMetadata({ host }: FleetStore, folder: RunFolder): { metadata?: object; metadataFault?: string } {
  const bytes = bestEffort(() => readWithin(host.disk, keptMetadataPath(folder), "/"));
  if (!bytes) {
    const other = host.disk.readFile(otherWriterPath(folder));
    const fault = `its metadata file may be that of ${other}, which ran at the same time. Have each job write to $${METADATA_VARIABLE}`;
    return other ? { metadataFault: fault } : {};
  }
  const metadata = bytes.length <= LARGEST_BYTES && parseExactObject(new TextDecoder().decode(bytes));
  if (isDeeperThan(MOST_LEVELS, metadata)) return { metadataFault: `its metadata has over ${MOST_LEVELS} levels` };
  return metadata ? { metadata } : { metadataFault: "its metadata file is not a JSON object of up to 1 MB" };
}

function isDeeperThan(levels: number, value: unknown): boolean {
  if (typeof value !== "object" || value === null) return false;
  return levels === 0 || Object.values(value).some((inner) => isDeeperThan(levels - 1, inner));
}

/** A job that has the same `metadata_file`, and has been running at some time since that commit. */
function otherWriterOf(store: FleetStore, jobId: string, path: string, sinceSeq: number): string | undefined {
  const realPathOf = (file: string) => join(realDirectory(dirname(file)), basename(file));
  const wanted = realPathOf(path);
  const sharesFile = (other: Pick<JobStarted, "jobId" | "cwd">) => {
    // A job on a worker has no directory here.
    if (other.jobId === jobId || !other.cwd) return false;
    const announced = store.host.disk.readFile(announcementPath(store.folderOf(other.jobId)));
    return realPathOf(announced?.toString() ?? join(other.cwd, DEFAULT_NAME)) === wanted;
  };
  for (const { start } of store.ledger.read().jobs.values()) if (sharesFile(start)) return start.jobId;
  for (const { event, commit } of store.ledger.find(fleetKey.type("job.ended"))) {
    if (commit.seq <= sinceSeq) break;
    if (event.type === "job.ended" && event.reason !== "not_started" && sharesFile(event)) return event.jobId;
  }
  return undefined;
}

/** Reads up to one byte over the limit. Ignores a file outside `folder`, which a confined job could have linked to. */
function readWithin(disk: Disk, path: string, folder: string): Buffer | undefined {
  const info = disk.stat(path);
  if (!info?.isFile || !isWithin(realDirectory(path), realDirectory(folder))) return undefined;
  return withFile(disk, path, (file) => file.read(0, Math.min(info.size, LARGEST_BYTES + 1)));
}

function sharedPathOf({ agent, facts, env }: JobPlan): string {
  return resolvePath(facts.cwd, agent.config.metadata_file ?? DEFAULT_NAME, env);
}

function announcementPath(folder: RunFolder): string {
  return `${folder.path}/metadata-path`;
}

function otherWriterPath(folder: RunFolder): string {
  return `${folder.path}/metadata-shared-with`;
}
