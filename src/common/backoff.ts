/** An exponential back-off: `firstMs` when `repeats` is 0, doubled for each repeat, and at most `longestMs`. */
export function backoffMs({ firstMs, longestMs }: { firstMs: number; longestMs: number }, repeats: number): number {
  // 2 ** 1024 is infinite, and a delay of 0 times that is NaN.
  return Math.min(firstMs * 2 ** Math.min(repeats, 1023), longestMs);
}
