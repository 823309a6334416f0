import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { notesLedger } from "../support/notes-ledger.js";
import { ROOT, tempDirectory } from "../support/sandbox.js";

test("eight writers with no lock, and four more that die in mid-write, lose and duplicate nothing", async () => {
  const path = join(tempDirectory(), "ledger.jsonl");
  const writers = Array.from({ length: 12 }, (_, index) => {
    const tearAt = index < 8 ? 0 : index * 5;
    const args = ["--import", "tsx", "test/support/racing-writer.ts", path, `w${index}`, "250", String(tearAt)];
    return execa(process.execPath, args, { cwd: ROOT, reject: false });
  });
  await Promise.all(writers.map((writer) => once(writer.stderr, "data")));
  for (const writer of writers) writer.stdin.end();
  const results = await Promise.all(writers);
  expect(results.map(({ exitCode, signal }) => signal ?? exitCode)).toEqual([
    ...Array(8).fill(0),
    ...Array(4).fill("SIGKILL"),
  ]);

  const ledger = notesLedger(path);
  ledger.read();
  const events = Array.from(ledger.find("all"), ({ event }) => event).reverse();
  const acknowledged = results.flatMap(({ stdout }) => stdout.split("\n").filter(Boolean));
  expect(acknowledged.length).toBeGreaterThanOrEqual(2000);
  expect(events.map(({ text }) => text).sort()).toEqual(acknowledged.sort());
  // Each commit was decided on the state just before it, and there were races to lose.
  expect(events.map(({ sawCount }) => sawCount)).toEqual(events.map((_, index) => index));
  expect(readFileSync(path, "utf8").split("\n").length).toBeGreaterThan(events.length + 1);
});
