import { appendFileSync, truncateSync } from "node:fs";
import { bestEffort } from "../../store/cache-file.js";
import { withFile } from "../../store/disk.js";
import { systemDisk } from "../../store/system-disk.js";

const LARGEST_BYTES = 10 * 1024 * 1024;
const KEPT_BYTES = LARGEST_BYTES / 2;
const POLL_MS = 60_000;

/** launchd only ever appends to a service's log, and holds it open. So the service itself drops the older lines, in place. */
export function keepLogSmall(path: string): void {
  const look = () => bestEffort(() => trim(path));
  look();
  setInterval(look, POLL_MS).unref();
}

function trim(path: string): void {
  const tail = withFile(systemDisk, path, (file) => {
    const { size } = file.info();
    return size > LARGEST_BYTES ? file.read(size - KEPT_BYTES, KEPT_BYTES) : undefined;
  });
  if (!tail) return;
  truncateSync(path);
  appendFileSync(path, tail.subarray(tail.indexOf("\n") + 1));
}
