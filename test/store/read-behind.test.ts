import * as fc from "fast-check";
import { expect, test } from "vitest";
import { readingBehind } from "../../src/store/read-behind.js";

const BYTES = Buffer.from(Uint32Array.from({ length: 50_000 }, (_, index) => index).buffer);
const read = (offset, length) => BYTES.subarray(offset, offset + length);

test("any run of reads gives the file's own bytes", async () => {
  const steps = fc.array(fc.tuple(fc.integer({ min: -12_000, max: 4000 }), fc.nat(10_000)), { minLength: 40 });
  await fc.assert(
    fc.property(steps, (moves) => {
      const file = readingBehind({ read });
      let offset = BYTES.length;
      for (const [step, length] of moves) {
        offset = Math.max(0, offset + step);
        expect(file.read(offset, length).equals(read(offset, length))).toBe(true);
      }
    }),
  );
});

test("short steps backward share their reads", () => {
  let reads = 0;
  const file = readingBehind({ read: (offset, length) => ++reads && read(offset, length) });
  for (let offset = 190_000; offset >= 0; offset -= 500) file.read(offset, 2048);
  expect(reads).toBeLessThan(6);
});
