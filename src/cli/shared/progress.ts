import { systemClock } from "../../common/clock.js";
import type { Disk, OpenFile } from "../../store/disk.js";
import { oneLine, statusLine } from "./terminal.js";

const PATIENCE_MS = 400;
const REDRAW_MS = 100;

/** All long work is the reading of a ledger, so it is shown from here, and no service needs to know. */
export function withProgress(disk: Disk): Disk {
  return {
    ...disk,
    open(path, mode) {
      const file = disk.open(path, mode);
      return file && path.endsWith(".jsonl") ? showingProgress(file, path) : file;
    },
  };
}

function showingProgress(file: OpenFile, path: string): OpenFile {
  let drawAt = systemClock.monotonic() + PATIENCE_MS;
  let [lastOffset, outputs, hasDrawn] = [0, statusLine.outputs, false];
  return {
    ...file,
    read(offset, length) {
      const now = systemClock.monotonic();
      // A command whose answer is flowing needs no other sign of life.
      if (outputs !== statusLine.outputs) [outputs, drawAt] = [statusLine.outputs, now + PATIENCE_MS];
      if (now >= drawAt) {
        const share = offset / Math.max(1, file.info().size);
        statusLine.show(`${Math.floor(100 * (offset < lastOffset ? 1 - share : share))}% of ${oneLine(path)}`);
        [drawAt, hasDrawn] = [now + REDRAW_MS, true];
      }
      lastOffset = offset;
      return file.read(offset, length);
    },
    close() {
      if (hasDrawn) statusLine.clear();
      file.close();
    },
  };
}
