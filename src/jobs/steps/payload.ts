import { parseObject } from "../../adapters/json-lines.js";
import { Mask } from "../../adapters/mask.js";
import type { HookPayload } from "../../adapters/notify/payload.js";
import type { RunFolder } from "../../adapters/processes/run-folder.js";
import { ended } from "../../commands/endings.js";
import type { JobEnded, JobOutcome } from "../../events/job.js";
import type { Job } from "../../projections/job.js";
import { durationMsOf, hookEventOf } from "../../projections/job.js";
import { retryOfJob } from "../../projections/queue.js";
import { shortageAt } from "../../state/disk-room.js";
import type { FleetStore } from "../../state/fleet-store.js";
import { explainFailure, finalOutputOf } from "../metadata.js";
import { keepMetadata, keptMetadata } from "../metadata-file.js";
import type { StepFile } from "./step-file.js";
import { readStepFile } from "./step-file.js";

const LARGEST_OUTPUT_BYTES = 1024 * 1024;
/** A payload goes through a file, which must fit in the room that was kept in reserve. */
const LARGEST_OUTPUT_ON_FULL_DISK = 4096;

/** At a job's end, saves the data for its hooks' payloads. */
export async function keepForHooks(store: FleetStore, job: Job, outcome: JobOutcome): Promise<void> {
  const file = job.start.hooks && readStepFile(store, store.folderOf(job.start.jobId));
  if (!file) return;
  keepMetadata(store, job, file.metadata);
  if (file.isOnWorker) await keepWorkerPayload(store, job, ended(job.start, outcome), file);
}

/** The part of a payload that comes from what the job printed and wrote. */
type JobReport = Pick<HookPayload, "result" | "metadata"> & { metadataFault?: string };

/** Only a worker can mask its own secrets, so the coordinator's hooks get this copy. */
async function keepWorkerPayload(store: FleetStore, job: Job, end: JobEnded, { secrets }: StepFile): Promise<void> {
  const report = await reportOf(store, { ...job, end }, end, new Mask(secrets));
  store.host.disk.replaceFile(workerPayloadPath(store.folderOf(job.start.jobId)), JSON.stringify(report));
}

export function workerPayloadPath(folder: RunFolder): string {
  return `${folder.path}/payload.json`;
}

/** `metadataFault` says why the job's metadata file was left out. Pass `mask` if the payload goes to a service. */
export async function payloadOf(
  store: FleetStore,
  job: Job,
  end: JobEnded,
  { displayName }: StepFile,
  mask = new Mask([]),
): Promise<{ payload: HookPayload; metadataFault?: string }> {
  const { jobId, agent, schedule, workItems } = job.start;
  const { result, metadata, metadataFault } = await reportOf(store, job, end, mask);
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
      workItems: mask.data(workItems),
      retryAt: retryOfJob(store.ledger.read(), jobId)?.dueAt,
    },
    result,
    agent: { id: agent, name: mask.text(displayName) },
    metadata,
  };
  return { payload, metadataFault };
}

async function reportOf(store: FleetStore, job: Job, end: JobEnded, mask: Mask): Promise<JobReport> {
  const folder = store.folderOf(job.start.jobId);
  const success = end.status === "completed";
  const { reason } = end;
  if (job.start.remote) {
    // The worker has masked its own secrets. This masks the coordinator's.
    const sent = store.host.disk.readFile(workerPayloadPath(folder))?.toString() ?? "";
    const { result = { success, output: "", error: end.error, reason }, ...rest }: Partial<JobReport> =
      parseObject(sent) ?? {};
    const masked = { output: mask.text(result.output), error: mask.data(result.error) };
    return { ...rest, result: { ...result, ...masked }, metadata: mask.data(rest.metadata) };
  }
  const { metadata, metadataFault } = keptMetadata(store, folder);
  const mostBytes = shortageAt(store.host.disk, store.stateDir) ? LARGEST_OUTPUT_ON_FULL_DISK : LARGEST_OUTPUT_BYTES;
  const { text: output } = await finalOutputOf(store, job, mostBytes, mask);
  const error = success ? undefined : explainFailure(store, job, mask);
  return { result: { success, output, error, reason }, metadata: mask.data(metadata), metadataFault };
}
