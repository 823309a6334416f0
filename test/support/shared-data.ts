import { existsSync } from "node:fs";
import { resolve } from "node:path";

/** A folder of the shared reference data. Without it a test is skipped, but in CI that is a failure. */
export function sharedData(name) {
  const path = resolve(import.meta.dirname, "../../../shared/data", name);
  if (existsSync(path)) return path;
  if (process.env.CI) throw new Error(`${path} is missing, and CI may not skip the tests that read it`);
  return undefined;
}
