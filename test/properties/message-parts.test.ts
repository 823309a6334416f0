import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Joiner, split } from "../../src/adapters/nats/parts.js";

test("a message that goes in parts arrives whole or not at all", async () => {
  const messages = fc.array(fc.uint8Array({ minLength: 1, maxLength: 60 }), { maxLength: 8 });
  await fc.assert(
    fc.property(messages, fc.uniqueArray(fc.nat(40), { maxLength: 3 }), (all, lost) => {
      const parts = all.flatMap((bytes, id) => split(Buffer.from(bytes), id, 20).map((part) => ({ id, part })));
      const joiner = new Joiner();
      const arrived = parts.flatMap(({ part }, index) =>
        lost.includes(index) ? [] : (joiner.add("sender", part) ?? []),
      );
      expect(arrived).toEqual(
        all.filter((_, id) => !lost.some((index) => parts[index]?.id === id)).map((bytes) => Buffer.from(bytes)),
      );
    }),
  );
});
