import { randomUUID } from "node:crypto";
import { join } from "node:path";
import { parseObject } from "../adapters/json-lines.js";
import { RunFolder } from "../adapters/processes/run-folder.js";
import type { ProcessIdentity } from "../events/process-identity.js";
import { watchedJob } from "../projections/running-jobs.js";
import { bestEffort } from "../store/cache-file.js";
import type { FleetStore } from "./fleet-store.js";
import { recordedJob } from "./job-history.js";

// A job or chat has files with secrets, which its watcher removes. In case the watcher is killed, a note is written
// before the files, so that another process can find them without searching the folder of every past job.

interface Note {
  /** The process that starts the job or holds the chat. */
  owner: ProcessIdentity;
  /** A copy of the state directory must leave the original's `folder` alone. */
  stateDir: string;
  /** A folder to remove entirely. */
  folder?: string;
}

/** If a job's note is empty, its start gets this long to reach the ledger. */
const LONGEST_START_MS = 60_000;

export function hookFilePath(folder: RunFolder): string {
  return `${folder.path}/hooks.json`;
}

/** Call this before writing the first private file. */
export function notePrivateFiles(store: FleetStore, id: string, folder?: string): void {
  const { host, stateDir } = store;
  const note: Note = { owner: host.processes.self, stateDir, folder };
  bestEffort(() => {
    host.disk.makeDirectory(notesFolder(store));
    host.disk.writeFile(notePath(store, id), JSON.stringify(note));
  });
}

/** Gives a chat a folder for its private files, for as long as the work takes. */
export async function withPrivateFolder<Result>(
  store: FleetStore,
  work: (folder: RunFolder) => Promise<Result>,
): Promise<Result> {
  const id = `chat-${randomUUID()}`;
  const folder = new RunFolder(store.host.disk, join(store.stateDir, "cache", id));
  notePrivateFiles(store, id, folder.path);
  try {
    store.host.disk.makeDirectory(folder.path);
    return await work(folder);
  } finally {
    removePrivateFiles(store, id);
  }
}

/** Call this once the job and its hooks have ended. The note is removed last, so that a failed removal is retried. */
export function removePrivateFiles(store: FleetStore, id: string): void {
  const { disk } = store.host;
  const note = readNote(store, id);
  bestEffort(() => {
    for (const path of privateFilesOf(store, id)) disk.remove(path);
    if (note?.folder && note.stateDir === store.stateDir) disk.remove(note.folder);
    disk.remove(notePath(store, id));
  });
}

/** Removes the private files left by a killed process, except for jobs that still have hooks to run. */
export function sweepPrivateFiles(store: FleetStore): void {
  const { disk } = store.host;
  bestEffort(() => {
    if (!disk.stat(notesFolder(store))) noteFilesOfEarlierJobs(store);
    const ids = disk.list(notesFolder(store));
    const state = ids.length > 0 && store.ledger.read();
    for (const id of ids) if (state && !watchedJob(state, id) && canRemove(store, id)) removePrivateFiles(store, id);
  });
}

function canRemove(store: FleetStore, id: string): boolean {
  const { disk, processes, clock } = store.host;
  const note = readNote(store, id);
  // A start that was refused has removed its folder.
  const folder = disk.stat(id.startsWith("chat-") ? notePath(store, id) : store.folderOf(id).path);
  const isAbandoned =
    !folder || (note ? processes.liveness(note.owner) === "dead" : clock.now() - folder.modifiedMs > LONGEST_START_MS);
  // The ledger is read last, since the process that starts a job may commit and then die.
  return !watchedJob(store.ledger.read(), id) && (isAbandoned || recordedJob(store, id) !== undefined);
}

/** Runs once for a state directory with no notes: its cache was deleted, or an earlier version wrote it. */
function noteFilesOfEarlierJobs(store: FleetStore): void {
  const { disk } = store.host;
  const jobIds = disk.list(join(store.stateDir, "jobs")).filter((name) => name.startsWith("job-"));
  const found = jobIds.filter((jobId) => bestEffort(() => privateFilesOf(store, jobId))?.length);
  if (jobIds.length > 0) disk.makeDirectory(notesFolder(store));
  for (const jobId of found) disk.open(notePath(store, jobId), "create")?.close();
}

function privateFilesOf(store: FleetStore, jobId: string): string[] {
  const folder = store.folderOf(jobId);
  const names = store.host.disk.list(folder.path);
  const hooks = names.filter((name) => name.startsWith("hook-")).map((runId) => store.hookFolderOf(jobId, runId));
  const hookFile = hookFilePath(folder);
  return [...[folder, ...hooks].flatMap((run) => run.inputs()), ...(store.host.disk.stat(hookFile) ? [hookFile] : [])];
}

function readNote(store: FleetStore, id: string): Note | undefined {
  return parseObject(bestEffort(() => store.host.disk.readFile(notePath(store, id)))?.toString() ?? "") as
    | Note
    | undefined;
}

function notePath(store: FleetStore, id: string): string {
  return join(notesFolder(store), id);
}

function notesFolder({ stateDir }: FleetStore): string {
  return join(stateDir, "cache", "private-files");
}
