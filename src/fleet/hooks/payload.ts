import { parseExactObject } from "../../adapters/exact-json.js";
import { parseObject } from "../../adapters/json-lines.js";
import type { HookPayload } from "../../adapters/notify/payload.js";
import type { RunFolder } from "../../adapters/processes/run-folder.js";
import { realDirectory } from "../../adapters/transcripts/location.js";
import { ended } from "../../commands/endings.js";
import type { JobEnded, JobOutcome } from "../../events/job.js";
import type { Job } from "../../projections/job.js";
import { durationMsOf, hookEventOf } from "../../projections/job.js";
import { isWithin } from "../../projections/workspace.js";
import { bestEffort } from "../../store/cache-file.js";
import { isSameFile, withFile } from "../../store/disk.js";
import { explainFailure, finalOutputOf } from "../jobs/metadata.js";
import type { FleetStore } from "../store.js";
import type { HookFile } from "./settings.js";
import { readHookFile } from "./settings.js";

const LARGEST_OUTPUT_BYTES = 1024 * 1024;
const LARGEST_METADATA_BYTES = 1024 * 1024;

/** At a job's end, keeps what its hooks will be told. */
export async function keepForHooks(store: FleetStore, job: Job, outcome: JobOutcome): Promise<void> {
  const file = job.start.hooks && readHookFile(store, store.folderOf(job.start.jobId));
  if (!file) return;
  keepMetadata(store, job, file);
  if (file.isOnWorker) await keepWorkerPayload(store, job, ended(job.start, outcome), file);
}

/** Before the next job can write over the file. */
function keepMetadata(store: FleetStore, { start }: Job, { metadata }: HookFile): void {
  const { disk } = store.host;
  const folder = store.folderOf(start.jobId);

  // A link that a container made must not bring it a file of the host's.
  if (start.container && !isWithin(realDirectory(metadata.path), realDirectory(start.cwd))) return;
  bestEffort(() => {
    const info = disk.stat(metadata.path);
    if (!info?.isFile || isSameFile(info, metadata.before)) return;
    const bytes = withFile(disk, metadata.path, (file) =>
      file.read(0, Math.min(info.size, LARGEST_METADATA_BYTES + 1)),
    );
    disk.writeFile(keptMetadataPath(folder), bytes ?? "");
  });
}

/** The part of a payload that comes from what the job printed and wrote. */
type JobReport = Pick<HookPayload, "result" | "metadata"> & { metadataFault?: string };

/** Only a worker can mask its own secrets, so the coordinator's hooks get this copy. */
async function keepWorkerPayload(store: FleetStore, job: Job, end: JobEnded, { secrets }: HookFile): Promise<void> {
  const { metadataFault, ...told } = await reportOf(store, { ...job, end }, end);
  const report: JobReport = { ...masked(told, secrets), metadataFault };
  store.host.disk.replaceFile(workerPayloadPath(store.folderOf(job.start.jobId)), JSON.stringify(report));
}

export function workerPayloadPath(folder: RunFolder): string {
  return `${folder.path}/payload.json`;
}

/** `metadataFault` says why a metadata file that the job wrote was left out. */
export async function payloadOf(
  store: FleetStore,
  job: Job,
  end: JobEnded,
  { displayName }: HookFile,
): Promise<{ payload: HookPayload; metadataFault?: string }> {
  const { jobId, agent, schedule, workItems } = job.start;
  const { result, metadata, metadataFault } = await reportOf(store, job, end);
  const payload = {
    event: hookEventOf(end),
    job: {
      id: jobId,
      agentId: agent,
      scheduleName: schedule,
      startedAt: job.startedAt,
      completedAt: end.endedAt,
      durationMs: durationMsOf(job) ?? 0,
      costUsd: end.usage?.costUsd,
      worker: job.assignment?.worker,
      workItems,
      retryAt: store.ledger.read().retries?.find((retry) => retry.jobId === jobId)?.dueAt,
    },
    result,
    agent: { id: agent, name: displayName },
    metadata,
  };
  return { payload, metadataFault };
}

async function reportOf(store: FleetStore, job: Job, end: JobEnded): Promise<JobReport> {
  const { disk } = store.host;
  const folder = store.folderOf(job.start.jobId);
  const success = end.status === "completed";
  const { reason } = end;
  if (job.start.remote) {
    const fromWorker = parseObject(disk.readFile(workerPayloadPath(folder))?.toString() ?? "");
    return { result: { success, output: "", error: end.error, reason }, ...fromWorker };
  }
  const bytes = disk.readFile(keptMetadataPath(folder));
  const metadata =
    bytes && bytes.length <= LARGEST_METADATA_BYTES ? parseExactObject(new TextDecoder().decode(bytes)) : undefined;
  const { text: output } = await finalOutputOf(store, job, LARGEST_OUTPUT_BYTES);
  return {
    result: { success, output, error: success ? undefined : explainFailure(store, job), reason },
    metadata,
    metadataFault: bytes && !metadata ? "its metadata file is not a JSON object of up to 1 MB" : undefined,
  };
}

/** An agent may print what is in its environment, and a service is no place for it. */
export function masked<Payload extends Partial<HookPayload>>(payload: Payload, secrets: string[]): Payload {
  const mask = (text: string) => secrets.reduce((rest, secret) => rest.replaceAll(secret, "(hidden)"), text);
  return JSON.parse(JSON.stringify(payload, (_, value) => (typeof value === "string" ? mask(value) : value)));
}

function keptMetadataPath(folder: RunFolder): string {
  return `${folder.path}/metadata.json`;
}
