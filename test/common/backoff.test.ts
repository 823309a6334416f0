import { expect, test } from "vitest";
import { backoffMs } from "../../src/common/backoff.js";

test("the wait doubles up to its limit, and stays there", () => {
  const waits = [0, 1, 2, 3, 5000].map((repeats) => backoffMs({ firstMs: 100, longestMs: 500 }, repeats));
  expect(waits).toEqual([100, 200, 400, 500, 500]);
});

test("a first wait of 0 stays 0 after any number of repeats", () => {
  expect(backoffMs({ firstMs: 0, longestMs: 500 }, 5000)).toBe(0);
});
