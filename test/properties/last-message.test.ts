import { mkdirSync, writeFileSync } from "node:fs";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { systemHost } from "../../src/adapters/host.js";
import { lastMessageOf } from "../../src/jobs/outcome.js";
import { FleetStore } from "../../src/state/fleet-store.js";
import { tempDirectory } from "../support/sandbox.js";

const says = (text, more) => ({ type: "assistant", message: { content: [{ type: "text", text }] }, ...more });
const RECORDS = {
  message: says,
  result: (result) => ({ type: "result", result }),
  subagent: (text) => says(text, { parent_tool_use_id: "task" }),
  tool: (text) => ({ type: "user", message: { content: [{ type: "tool_result", content: says(text) }] } }),
};

test("an agent's last message is found however much output follows it", async () => {
  const steps = fc.array(fc.tuple(fc.constantFrom(...Object.keys(RECORDS)), fc.nat(300_000)), { maxLength: 8 });
  const store = new FleetStore(systemHost, tempDirectory(), "test");
  const [job, folder] = [{ start: { jobId: "job", runtime: "cli" } }, store.folderOf("job")];
  mkdirSync(folder.path, { recursive: true });
  const property = fc.property(steps, async (written) => {
    const texts = written.map(([kind, length], index) => [kind, `${index}`.padEnd(length, "é")]);
    writeFileSync(folder.stdout, texts.map(([kind, text]) => `${JSON.stringify(RECORDS[kind](text))}\n`).join(""));
    const [, expected = ""] = texts.findLast(([kind]) => kind === "message" || kind === "result") ?? [];
    expect((await lastMessageOf(store, job)) === expected).toBe(true);
  });
  await fc.assert(property, { numRuns: 40 });
});
