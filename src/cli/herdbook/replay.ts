import { setFlagsFromString } from "node:v8";
import { digestOf, type ProjectionName, replay as replayAll } from "../../audit/replay.js";
import { table } from "../shared/format.js";
import { print, printJson } from "../shared/terminal.js";
import { findStore } from "./support/open.js";
import { type AuditOptions, openLedgers } from "./support/open-ledgers.js";

export async function replay(options: AuditOptions, name?: string): Promise<void> {
  // Every chat session is held until the end, and V8 would let garbage grow to several times that.
  setFlagsFromString("--heap-growing-percent=10");
  const ledgers = await openLedgers(options, "replay", { skipImport: true });
  const summaries = [];
  for (const replayed of replayAll(ledgers, name as ProjectionName | undefined)) {
    const { state, ...about } = replayed;
    const summary = { ...about, digest: digestOf(replayed) };
    if (name) return printJson({ ...summary, state: Symbol.iterator in state ? Object.fromEntries(state) : state });
    summaries.push(summary);
  }
  // A fleet projection was requested, but there is no fleet. `findStore` throws the error that explains why.
  if (name) await findStore(options, "replay");
  if (options.json) return printJson({ projections: summaries });
  const rows = summaries.map(({ projection, ledger, seq, events, digest }) => [
    projection,
    ledger,
    seq,
    events,
    digest,
  ]);
  print(
    rows.length > 0
      ? table(["PROJECTION", "LEDGER", "COMMITS", "EVENTS", "DIGEST"], rows)
      : "Nothing has been recorded yet.",
  );
}
