import { expect, test } from "vitest";
import { layeringFaults } from "../../scripts/layering.js";

test.each([
  ["fleet/jobs/a.ts", 'import { x } from "../../store/x.js"; import "./b.js";', undefined],
  ["store/a.ts", 'import type { X } from "../fleet/x.js";', "store must not import fleet"],
  ["config/a.ts", 'await import("../cli/x.js")', "config must not import cli"],
  ["fleet/a.ts", 'export * from "../index.js"', "fleet must not import index.ts"],
  ["commands/a.ts", "const now = Date.now();", "must stay pure"],
  ["projections/a.ts", 'import fs from "node:fs";', "must stay pure"],
  ["utils/a.ts", "", "has no place"],
])("%s: %s", (path, text, fault) => {
  expect(layeringFaults([{ path, text }])).toEqual(fault ? [expect.stringContaining(fault)] : []);
});
