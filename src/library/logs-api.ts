import type { ActivityFeed } from "../audit/logs/activity.js";
import { entryOfOutput, LOG_LEVELS, type LogEntry } from "../audit/logs/entries.js";
import { JobOutputStream, LogStream } from "../audit/logs/stream.js";
import type { Fleet } from "../jobs/fleet.js";
import { matchAgentOrRecorded } from "../operations/context.js";
import { checkChoice, checkNumber } from "./arguments.js";
import type { Lifecycle } from "./lifecycle.js";
import type { LogStreamOptions } from "./types.js";

interface OpenLog {
  feed: ActivityFeed;
  batches: AsyncIterable<LogEntry[]>;
}

export function streamLogs(lifecycle: Lifecycle, options: LogStreamOptions): AsyncIterable<LogEntry> {
  return iterateLog(
    () => openLog(lifecycle.require("streamLogs").fleet, options),
    options.jobId === undefined ? lifecycle.onStop : undefined,
  );
}

export function streamAgentLogs(lifecycle: Lifecycle, agentName: string): AsyncIterable<LogEntry> {
  return iterateLog(() => {
    const { fleet } = lifecycle.require("streamAgentLogs");
    return openLog(fleet, { agentName: fleet.agent(agentName).config.qualifiedName });
  }, lifecycle.onStop);
}

export function streamJobOutput(lifecycle: Lifecycle, jobId: string): AsyncIterable<LogEntry> {
  return iterateLog(() => {
    const stream = new JobOutputStream(lifecycle.require("streamJobOutput").fleet.store, jobId);
    async function* batches() {
      for await (const outputs of stream.follow()) yield outputs.map((output) => entryOfOutput(stream.job, output));
    }
    return { feed: stream.feed, batches: batches() };
  });
}

function openLog(fleet: Fleet, options: LogStreamOptions): OpenLog {
  const level = checkChoice("level", options.level ?? "info", LOG_LEVELS);
  const history = options.includeHistory === false ? 0 : checkNumber("historyLimit", options.historyLimit ?? 1000);
  const name = options.agentName;
  const stream = new LogStream(fleet.store, {
    level,
    history,
    // An unknown name is no error here, since the agent may be added while the stream is open.
    agent: name === undefined ? undefined : (matchAgentOrRecorded(fleet.store, fleet.outline, name) ?? name),
    jobId: options.jobId,
  });
  return { feed: stream.feed, batches: stream.follow() };
}

/**
 * Opens the log at once, so that nothing is missed before the first `next()`. That call throws any error from opening.
 * While the log is being read, `onStop` holds a function that ends it.
 */
function iterateLog(open: () => OpenLog, onStop = new Set<() => void>()): AsyncIterableIterator<LogEntry> {
  let log: OpenLog | undefined;
  let failure: unknown;
  try {
    log = open();
  } catch (error) {
    failure = error;
  }
  const end = () => log?.feed.end("drain");
  if (log) onStop.add(end);

  async function* entries(): AsyncGenerator<LogEntry> {
    if (!log) throw failure;
    try {
      for await (const batch of log.batches) yield* batch;
    } finally {
      onStop.delete(end);
    }
  }

  const iterator = entries();
  return {
    next: () => iterator.next(),
    return(value) {
      // A generator that is waiting would not see the return until its next entry.
      log?.feed.end("now");
      onStop.delete(end);
      return iterator.return(value);
    },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}
