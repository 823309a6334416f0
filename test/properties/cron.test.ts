import * as fc from "fast-check";
import { expect, test } from "vitest";
import { nextSlot } from "../../src/commands/cron.js";
import { cronFault } from "../../src/config/timing.js";

const field = (most, ...words) => {
  const number = fc.nat(most + 1);
  const range = fc.tuple(number, number).map((ends) => ends.join("-"));
  const step = fc.tuple(fc.oneof(fc.constant("*"), number, range), fc.nat(9)).map((parts) => parts.join("/"));
  return fc.oneof(
    { arbitrary: fc.constant("*"), weight: 3 },
    number,
    range,
    step,
    fc.constantFrom("1,2", "?", ...words),
  );
};
const patterns = fc
  .tuple(field(59), field(23), field(31, "L", "30"), field(12, "FEB", "2"), field(7, "MON-FRI", "5#2"))
  .map((fields) => fields.join(" "));

function slotIn(timezone, pattern, after) {
  try {
    return nextSlot(pattern, timezone, after);
  } catch {
    return undefined;
  }
}

test("a pattern is accepted just when it has a next slot, which UTC's offset and its zone agree on", async () => {
  const property = fc.property(patterns, fc.integer({ min: 0, max: 4e12 }), (pattern, after) => {
    const slot = slotIn("Etc/UTC", pattern, after);
    expect(slotIn("UTC", pattern, after)).toBe(slot);
    expect(cronFault(pattern) === undefined).toBe(slot !== undefined);
  });
  await fc.assert(property, {
    numRuns: 500,
    examples: [
      ["0 0 30 2 *", 0],
      ["@daily", 0],
    ],
  });
});
