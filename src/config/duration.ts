import parse from "parse-duration";
import { entryIn } from "../projections/entry.js";

export const DURATION_EXPECTED = "expected a duration with its unit, such as 90s, 15m, 1h30m or 2d";

// The library reads almost anything as some duration, so the form is checked first.
const FORM = /^(?:\d+(?:\.\d+)? ?(?:ms|s|m|h|d|w) ?)+$/;
const LONGEST_MS = 100 * 365 * 86_400_000;

/** The agents of a large fleet share a few durations. */
const lengths = new Map<string, number>();

/** Milliseconds, or nothing unless the text is a duration above zero and under a century. */
export function parseDuration(text: string): number | undefined {
  const written = text.trim().toLowerCase();
  const ms = FORM.test(written) ? entryIn(lengths, written, () => Math.round(parse(written) ?? 0)) : 0;
  return ms > 0 && ms < LONGEST_MS ? ms : undefined;
}
