import { randomUUID } from "node:crypto";
import { dirname } from "node:path";
import { LedgerUnavailableError } from "../errors/ledger.js";
import type { Actor } from "../events/commit.js";
import { TORN_MARK } from "./commit-line.js";
import { type Disk, type FileInfo, isSameFile, withFile } from "./disk.js";
import { markHead } from "./head-mark.js";
import { LedgerCopy } from "./ledger-copy.js";
import { Salvage } from "./salvage.js";

export interface Rebuild<Event> {
  path: string;
  markPaths: string[];
  /** The file as it was inspected. If it has changed since, nothing is done. */
  inspected: FileInfo;
  keptAs: string;
  /** The events of the commits that end the new file. `at` and `by` are those commits' time and author. */
  barrier: Event[][];
  at: string;
  by: Actor;
  format: number;
}

/** Replaces a damaged ledger with a valid one. If interrupted, the path holds either the old or the new, whole. */
export async function rebuildLedger<Event>(disk: Disk, rebuild: Rebuild<Event>): Promise<void> {
  const { path, markPaths, inspected, keptAs, barrier, at, by, format } = rebuild;
  const draft = `${path}.repairing-${by.pid}`;
  const copy = new LedgerCopy(disk, draft);
  try {
    withFile(disk, path, (file) => {
      for (const { commit } of new Salvage<Event>().read(file, path, inspected.size)) copy.chain(commit);
    });
    for (const events of barrier) copy.chain({ at, id: randomUUID().slice(-12), by, events, format });
    copy.sync();
    if (inspected.isFile) keep(disk, path, keptAs);
    await whileUnchanged(disk, path, inspected, () => {
      disk.rename(draft, path);
      for (const mark of markPaths) disk.remove(mark);
      // A power cut must not restore a head mark of the old chain. This also syncs the ledger's folder, which has one.
      for (const folder of markPaths.map(dirname)) if (disk.stat(folder)) disk.syncDirectory(folder);
      markHead(disk, markPaths, { ...copy.head, offset: disk.stat(path)?.size ?? 0 });
    });
  } finally {
    copy.close();
    disk.remove(draft);
  }
}

/** Marks an unfinished last line as torn, as the next commit would. */
export function sealTail(disk: Disk, path: string, inspected: FileInfo): Promise<void> {
  return whileUnchanged(disk, path, inspected, () => {
    const file = disk.open(path, "append");
    try {
      file?.append(Buffer.from(`${TORN_MARK}\n`));
    } finally {
      file?.close();
    }
  });
}

function keep(disk: Disk, path: string, keptAs: string): void {
  disk.copyFile(path, keptAs);
  withFile(disk, keptAs, (file) => file.sync());
  disk.syncDirectory(dirname(path));
}

function whileUnchanged(disk: Disk, path: string, inspected: FileInfo, work: () => void): Promise<void> {
  return disk.withLock(path, () => {
    if (isSameFile(disk.stat(path), inspected.isFile ? inspected : undefined)) return work();
    throw new LedgerUnavailableError(path, "was written to during the repair, and is left as it was. Try again.");
  });
}
