import type { Clock } from "../common/clock.js";

/** Counted on the monotonic clock, so that a step of the wall clock neither kills a run nor spares it. */
export function countdown(clock: Clock, startedAt: string, timeoutMs: number): () => number {
  const deadline = clock.monotonic() + timeoutMs - Math.max(0, clock.now() - Date.parse(startedAt));
  return () => deadline - clock.monotonic();
}
