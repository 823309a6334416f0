import { channel } from "node:diagnostics_channel";

/** The progress of a ledger read, from 0 to 1. `share` is absent once the read has finished. */
export interface ReadProgress {
  path: string;
  share?: number;
}

export const readProgress = channel("herdbook:ledger:read");

const BYTES_BETWEEN_REPORTS = 256 * 1024;

/** Passes on the parts of a ledger from `start` to `end`, and publishes the progress if anyone is subscribed. */
export function reportingProgress<Part extends { offset: number }>(
  parts: Iterable<Part>,
  range: { path: string; start: number; end: number },
): Iterable<Part> {
  return readProgress.hasSubscribers ? publishing(parts, range) : parts;
}

function* publishing<Part extends { offset: number }>(
  parts: Iterable<Part>,
  { path, start, end }: { path: string; start: number; end: number },
): Generator<Part> {
  let reported = start;
  try {
    for (const part of parts) {
      if (part.offset - reported >= BYTES_BETWEEN_REPORTS) {
        reported = part.offset;
        readProgress.publish({ path, share: (reported - start) / (end - start) } satisfies ReadProgress);
      }
      yield part;
    }
  } finally {
    if (reported > start) readProgress.publish({ path } satisfies ReadProgress);
  }
}
