import { globSync, readFileSync } from "node:fs";
import { expect, test } from "vitest";

// `fc.assert` returns a promise, even for a synchronous property. A test that drops it passes whatever the property says.
test("every property is awaited or returned", () => {
  const dropped = /(?<!(?:\bawait|\breturn|=>)\s+)\bfc\.assert\(/;
  expect(globSync("test/**/*.ts").filter((path) => dropped.test(readFileSync(path, "utf8")))).toEqual([]);
});
