import * as fc from "fast-check";
import { expect, test } from "vitest";
import { readBlocks } from "../../src/store/lines.js";

const LIMITS = { readBytes: 4, longestLine: 40, skipsOverlong: true };

function blocksOf(text) {
  const [content, reads] = [Buffer.from(text), []];
  const read = (offset, length) => {
    reads.push(length);
    return content.subarray(offset, offset + length);
  };
  return { blocks: [...readBlocks({ read }, 0, content.length, LIMITS)], largestRead: Math.max(...reads) };
}

test("every line within the limit is given whole, and each longer one is one overlong block", async () => {
  const line = fc.oneof(fc.nat(130), fc.constantFrom(0, 4, 16, 39, 40, 41)).map((length) => "x".repeat(length));
  const property = fc.property(fc.array(line, { minLength: 1 }), (lines) => {
    const { blocks } = blocksOf(lines.join("\n"));
    const given = blocks.map(({ kind, bytes }) => (kind === "overlong" ? "LONG\n" : bytes)).join("");
    const expected = lines.map((each) => (each.length < LIMITS.longestLine ? each : "LONG")).join("\n");
    expect(given.trimEnd()).toBe(expected.trimEnd());
    expect(blocks.slice(1).map(({ offset }) => offset)).toEqual(blocks.slice(0, -1).map(({ end }) => end));
  });
  await fc.assert(property, { numRuns: 500 });
});

test("an overlong line is skipped with no large read", () => {
  expect(blocksOf(`${"x".repeat(1000)}\n`).largestRead).toBe(LIMITS.readBytes);
});
