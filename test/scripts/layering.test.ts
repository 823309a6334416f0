import { expect, test } from "vitest";
import { layeringFaults } from "../../scripts/layering.js";

test.each([
  ["jobs/steps/a.ts", 'import { x } from "../../store/x.js"; import "./b.js";', undefined],
  ["store/a.ts", 'import type { X } from "../jobs/x.js";', "store must not import jobs"],
  ["config/a.ts", 'await import("../cli/x.js")', "config must not import cli"],
  ["jobs/a.ts", 'export * from "../index.js"', "jobs must not import index.ts"],
  ["commands/a.ts", "const now = Date.now();", "must stay pure"],
  ["projections/a.ts", 'import fs from "node:fs";', "must stay pure"],
  ["utils/a.ts", "", "has no place"],
])("%s: %s", (path, text, fault) => {
  expect(layeringFaults([{ path, text }])).toEqual(fault ? [expect.stringContaining(fault)] : []);
});

test("a circle is a fault, even if one of its imports is only of a type", () => {
  const sources = [
    { path: "jobs/a.ts", text: 'import { b } from "./steps/b.js";' },
    { path: "jobs/steps/b.ts", text: 'import type { A } from "../a.js";' },
  ];
  expect(layeringFaults(sources)).toEqual(["A circle of imports: jobs/a.ts -> jobs/steps/b.ts -> jobs/a.ts"]);
});
