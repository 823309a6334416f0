import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { afterAll } from "vitest";

// No test may see the real home directory, or a credential from the machine's environment.
const home = mkdtempSync(join(tmpdir(), "herdbook-home-"));
for (const name of Object.keys(process.env)) {
  if (!/^(?:PATH|CI|TMPDIR|SEED|NODE_ENV|VITEST.*)$/.test(name)) delete process.env[name];
}
Object.assign(process.env, { HOME: home, TZ: "UTC" });
afterAll(() => rmSync(home, { recursive: true, force: true }));

fc.configureGlobal({ seed: Number(process.env.SEED ?? 20270104) });
