import fs from "node:fs";
import lockfile from "proper-lockfile";
import { pause, systemClock } from "../common/clock.js";
import { isDiskFull } from "../errors/disk.js";

const STALE_MS = 2000;
const LONGEST_BACKOFF_MS = 25;

const { mkdirSync, rmdirSync, statSync } = fs;
// The library tests the disk's time precision by dating each new lock ahead, which would delay its going stale.
// It needs that only to refresh a lock, and none is held here across a turn of the event loop.
const OPTIONS = { stale: STALE_MS, realpath: false, fs: { mkdirSync, rmdirSync, statSync, utimesSync() {} } };

export async function withLock<Result>(path: string, work: () => Result): Promise<Result> {
  for (let backoffMs = 1; ; backoffMs = Math.min(backoffMs * 2, LONGEST_BACKOFF_MS)) {
    const release = tryLock(path);
    if (release) {
      try {
        return work();
      } finally {
        releaseQuietly(release);
      }
    }
    clearIfFromTheFuture(`${path}.lock`);
    await pause(systemClock, 1 + Math.random() * backoffMs);
  }
}

function tryLock(path: string): (() => void) | undefined {
  try {
    return lockfile.lockSync(path, OPTIONS);
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    // Another process that judged the lock stale can remove it between the library's mkdir and its next call.
    if (code === "ELOCKED" || (code === "ENOENT" && syscall !== "mkdir")) return undefined;
    // The lock is a folder, which needs disk space. A commit that fits in the ledger's last block is safe without it.
    if (isDiskFull(error)) return () => {};
    throw error;
  }
}

function releaseQuietly(release: () => void): void {
  try {
    release();
  } catch {
    // The work is done and must be reported as such. A lock left behind goes stale.
  }
}

/** After the clock steps back, a dead holder's lock would not go stale until the clock had caught up. */
function clearIfFromTheFuture(lockPath: string): void {
  const modifiedMs = statSync(lockPath, { throwIfNoEntry: false })?.mtimeMs ?? 0;
  if (modifiedMs > Date.now() + STALE_MS) fs.rmSync(lockPath, { recursive: true, force: true });
}
