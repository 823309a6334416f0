import * as fc from "fast-check";
import { expect, test } from "vitest";
import { inertJson } from "../../src/runtimes/inert-json.js";

const PIECES = [
  "@",
  "$",
  "<",
  "/",
  "!",
  "`",
  " ",
  "\u00a0",
  "\n",
  "\\",
  '"',
  "u",
  "ultrathink",
  "ULTRAcode",
  "a",
  "😀",
];
const text = fc.array(fc.constantFrom(...PIECES), { maxLength: 12 }).map((pieces) => pieces.join(""));

test("inert JSON has the same value, and nothing that an agent program acts on", async () => {
  const property = fc.property(fc.dictionary(text, fc.oneof(text, fc.array(text), fc.integer())), (value) => {
    const json = inertJson(value);
    expect(JSON.parse(json)).toEqual(value);
    expect(json).not.toMatch(/[@$<]|\s\/|!`|`!|ultra/i);
  });
  await fc.assert(property, { numRuns: 500 });
});

test("addresses and relative paths stay easy to read", () => {
  expect(inertJson("See https://example.com/a/b and src/a.ts!")).toBe('"See https://example.com/a/b and src/a.ts!"');
});
