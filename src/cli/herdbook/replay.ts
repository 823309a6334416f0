import { getHeapSpaceStatistics, setFlagsFromString } from "node:v8";
import { digestOf, type ProjectionName, replay as replayAll } from "../../audit/replay.js";
import { readProgress } from "../../store/progress.js";
import { table } from "../shared/format.js";
import { print, printJson } from "../shared/terminal.js";
import { findStore } from "./support/open.js";
import { type AuditOptions, openLedgers } from "./support/open-ledgers.js";

const LARGEST_NEW_SPACE_BYTES = 16 * 1024 * 1024;

export async function replay(options: AuditOptions, name?: string): Promise<void> {
  limitGarbage();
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

/** A replay holds every chat session until its end, and V8 would let garbage grow to several times that. */
function limitGarbage(): void {
  setFlagsFromString("--heap-growing-percent=10");
  // A running process cannot be given `--max-semi-space-size`, and a space that never grows makes a replay a third slower.
  readProgress.subscribe(() => {
    const size = getHeapSpaceStatistics().find(({ space_name }) => space_name === "new_space")?.space_size ?? 0;
    if (size >= LARGEST_NEW_SPACE_BYTES) setFlagsFromString("--semi-space-growth-factor=1");
  });
}
