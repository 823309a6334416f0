import type { ActivityFeed } from "../logs/activity.js";
import type { LogEntry } from "../logs/entries.js";

export interface OpenLog {
  feed: ActivityFeed;
  batches: AsyncIterable<LogEntry[]>;
}

/**
 * A log as a caller iterates it. It is opened at once, so nothing is missed before the first `next()`,
 * but an error waits for that call. `enders` holds a way to end it for as long as it is being read.
 */
export function iterateLog(open: () => OpenLog, enders: Set<() => void>): AsyncIterableIterator<LogEntry> {
  let log: OpenLog | undefined;
  let failure: unknown;
  try {
    log = open();
  } catch (error) {
    failure = error;
  }
  const end = () => log?.feed.end("drain");
  if (log) enders.add(end);

  async function* entries(): AsyncGenerator<LogEntry> {
    if (!log) throw failure;
    try {
      for await (const batch of log.batches) yield* batch;
    } finally {
      enders.delete(end);
    }
  }

  const iterator = entries();
  return {
    next: () => iterator.next(),
    return(value) {
      // A generator that is waiting would not see the return until its next entry.
      log?.feed.end("now");
      enders.delete(end);
      return iterator.return(value);
    },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}
