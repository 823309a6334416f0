import type { Json } from "../../adapters/json-lines.js";
import { parseObject } from "../../adapters/json-lines.js";
import type { HookPayload } from "../../adapters/notify/payload.js";
import type { RunFolder } from "../../adapters/processes/run-folder.js";
import { realDirectory } from "../../adapters/transcripts/location.js";
import type { JobEnded } from "../../events/job.js";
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

/** At the job's end, before the next job can write over the file. */
export function keepMetadata(store: FleetStore, { start }: Job): void {
  const { disk } = store.host;
  const folder = store.folderOf(start.jobId);
  const metadata = start.hooks && readHookFile(store, folder)?.metadata;
  if (!metadata) return;
  // A link that a container made must not bring it a file of the host's.
  if (start.container && !isWithin(realDirectory(metadata.path), realDirectory(start.cwd))) return;
  bestEffort(() => {
    const info = disk.stat(metadata.path);
    if (!info?.isFile || isSameFile(info, metadata.before)) return;
    const bytes = withFile(disk, metadata.path, (file) =>
      file.read(0, Math.min(info.size, LARGEST_METADATA_BYTES + 1)),
    );
    disk.writeFile(keptPath(folder), bytes ?? "");
  });
}

type WorkerPayload = Pick<HookPayload, "result" | "metadata"> & { metadataFault?: string };

/** On a worker, at a job's end. Only this machine can mask its own secrets, so the coordinator's hooks get this copy. */
export async function keepWorkerPayload(store: FleetStore, job: Job, end: JobEnded): Promise<void> {
  const folder = store.folderOf(job.start.jobId);
  const file = readHookFile(store, folder);
  if (!file?.isOnWorker) return;
  const { payload, metadataFault } = await payloadOf(store, { ...job, end }, end, file);
  const { result, metadata } = masked(payload, file.secrets);
  store.host.disk.replaceFile(
    workerPayloadPath(folder),
    JSON.stringify({ result, metadata, metadataFault } satisfies WorkerPayload),
  );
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
  const bytes = store.host.disk.readFile(keptPath(store.folderOf(jobId)));
  const metadata =
    bytes && bytes.length <= LARGEST_METADATA_BYTES ? parseObject(new TextDecoder().decode(bytes)) : undefined;
  const success = end.status === "completed";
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
    result: {
      success,
      output: (await finalOutputOf(store, job, LARGEST_OUTPUT_BYTES)).text,
      error: success ? undefined : explainFailure(store, job),
      reason: end.reason,
    },
    agent: { id: agent, name: displayName },
    metadata,
  };
  if (job.start.remote) {
    const text = store.host.disk.readFile(workerPayloadPath(store.folderOf(jobId)))?.toString();
    const { metadataFault, ...own } = (parseObject(text ?? "") ?? {}) as Partial<WorkerPayload>;
    return {
      payload: { ...payload, result: { ...payload.result, output: "", error: end.error }, ...own },
      metadataFault,
    };
  }
  return {
    payload,
    metadataFault: bytes && !metadata ? "its metadata file is not a JSON object of up to 1 MB" : undefined,
  };
}

/** An agent may print what is in its environment, and a service is no place for it. */
export function masked(payload: HookPayload, secrets: string[]): HookPayload {
  const mask = (text: string) => secrets.reduce((rest, secret) => rest.replaceAll(secret, "(hidden)"), text);
  return JSON.parse(JSON.stringify(payload, (_, value) => (typeof value === "string" ? mask(value) : value)));
}

export function holds(path: string, payload: HookPayload): boolean {
  const step = (value: unknown, key: string) =>
    typeof value === "object" && value && Object.hasOwn(value, key) ? (value as Json)[key] : undefined;
  return Boolean(path.trim().split(".").reduce(step, payload));
}

function keptPath(folder: RunFolder): string {
  return `${folder.path}/metadata.json`;
}
