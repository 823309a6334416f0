import { Readable } from "node:stream";
import type { Context as HonoContext } from "hono";
import { type SSEStreamingApi, streamSSE } from "hono/streaming";
import { describedEntry } from "../audit/history/describe.js";
import { Timeline } from "../audit/history/timeline.js";
import type { Ledgers } from "../audit/ledgers.js";
import { outputSoFar } from "../audit/logs/stream.js";
import { pause } from "../common/clock.js";
import { InvalidArgumentError, toError } from "../errors/base.js";
import { OutputTail } from "../jobs/output.js";
import { observeJob } from "../jobs/queries.js";
import type { FleetStore } from "../state/fleet-store.js";
import type { EntryView } from "./entry-view.js";
import { entryView } from "./entry-view.js";
import { sizeOf } from "./output-limits.js";
import { nextMessage } from "./output-message.js";

export interface ChangeMessage {
  entries: EntryView[];
  /** More happened than a message holds. */
  hasGap: boolean;
}

const LEDGERS = ["fleet", "claims", "dispatch"] as const;
const MOST_ENTRIES = 1000;
/** The most output that a page can render and stay responsive. */
const CHARACTERS_PER_MS = 400;
const OUTPUT_POLL_MS = 100;
const RECONNECT_MS = 1000;

/** A message's id is the `seq` of each ledger, which a browser sends back when it reconnects. */
export function streamChanges(context: HonoContext, ledgers: Ledgers): Response {
  const timeline = new Timeline(ledgers, {});
  const resumed = lastIdOf(context);
  if (resumed) timeline.resumeAfter(Object.fromEntries(LEDGERS.map((name, index) => [name, resumed[index]])));
  return stream(context, async (send, signal) => {
    let lastId = "";
    for await (const batch of timeline.follow(signal)) {
      const entries = [...Iterator.from(batch).take(MOST_ENTRIES + 1)];
      const id = LEDGERS.map((name) => timeline.seqs[name] ?? 0).join(".");
      const hasGap = entries.length > MOST_ENTRIES;
      if (id !== lastId)
        await send(
          "change",
          { entries: hasGap ? [] : entries.map(describedEntry).map(entryView), hasGap } satisfies ChangeMessage,
          id,
        );
      lastId = id;
    }
  });
}

/** A message's id is how far each file has been read. */
export async function streamOutput(context: HonoContext, store: FleetStore, jobId: string): Promise<Response> {
  const tail = new OutputTail(store, await observeJob(store, jobId));
  tail.offsets = lastIdOf(context) ?? [];
  return stream(context, async (send, signal) => {
    let lastUnfinished = "[]";
    while (!signal.aborted) {
      const hasEnded = (await observeJob(store, jobId)).end !== undefined;
      const message = nextMessage(tail, hasEnded);
      const unfinished = JSON.stringify(message.unfinished);
      if (message.outputs.length > 0 || message.hasGap || unfinished !== lastUnfinished)
        await send("output", message, tail.offsets.join("."));
      if (hasEnded) return send("end", {});
      lastUnfinished = unfinished;
      await pause(store.host.clock, Math.max(OUTPUT_POLL_MS, sizeOf(message.outputs).characters / CHARACTERS_PER_MS));
    }
  });
}

/** Streams the job's whole output, at the reader's pace. */
export async function downloadOutput(context: HonoContext, store: FleetStore, jobId: string): Promise<Response> {
  const job = await observeJob(store, jobId);
  async function* texts() {
    for await (const outputs of outputSoFar(store, job)) yield Buffer.from(outputs.map(({ text }) => text).join(""));
  }
  const headers = {
    "content-type": "text/plain; charset=utf-8",
    "content-disposition": 'attachment; filename="output.txt"',
  };
  return context.body(Readable.toWeb(Readable.from(texts())) as ReadableStream, 200, headers);
}

function lastIdOf({ req }: HonoContext): number[] | undefined {
  const id = req.header("last-event-id") ?? req.query("after");
  if (id === undefined || /^\d{1,15}(?:\.\d{1,15}){0,2}$/.test(id)) return id?.split(".").map(Number);
  throw new InvalidArgumentError("That is not the id of a message.");
}

type Send = (event: string, data: object, id?: string) => ReturnType<SSEStreamingApi["writeSSE"]>;

function stream(context: HonoContext, work: (send: Send, signal: AbortSignal) => Promise<void>): Response {
  return streamSSE(context, async (api) => {
    const closed = new AbortController();
    api.onAbort(() => closed.abort());
    const send: Send = (event, data, id) =>
      api.writeSSE({ event, id, data: JSON.stringify(data), retry: RECONNECT_MS });
    await work(send, closed.signal).catch((error) => send("fault", { message: toError(error).message }));
  });
}
