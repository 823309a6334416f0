import { systemClock } from "../../common/clock.js";
import { type ReadProgress, readProgress } from "../../store/progress.js";
import { oneLine, statusLine } from "./terminal.js";

const FIRST_DRAW_MS = 400;
const REDRAW_MS = 100;

/** Shows the progress of long ledger reads on stderr, until the returned function is called. */
export function showReadProgress(): () => void {
  let drawAt: number | undefined;
  let { outputs } = statusLine;
  function show(message: unknown): void {
    const [{ path, share }, now] = [message as ReadProgress, systemClock.monotonic()];
    if (share === undefined) {
      drawAt = undefined;
      statusLine.clear();
    } else if (drawAt === undefined || outputs !== statusLine.outputs) {
      // A command that is printing its answer needs no progress line.
      [outputs, drawAt] = [statusLine.outputs, now + FIRST_DRAW_MS];
    } else if (now >= drawAt) {
      statusLine.show(`${Math.floor(100 * share)}% of ${oneLine(path)}`);
      drawAt = now + REDRAW_MS;
    }
  }
  readProgress.subscribe(show);
  return () => readProgress.unsubscribe(show);
}
