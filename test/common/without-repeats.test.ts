import { expect, test } from "vitest";
import { withoutRepeats } from "../../src/common/without-repeats.js";

test("a fault is reported when it is new, has changed, or returns after it cleared", () => {
  const reported = [];
  const report = withoutRepeats((error) => reported.push(error.message));
  for (const message of ["a", "a", "b", "a", undefined, undefined, "a", "a"]) report(message && new Error(message));
  expect(reported).toEqual(["a", "b", "a", "a"]);
});
