import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { isoTime } from "../../src/events/commit.js";
import { LedgerCopy } from "../../src/store/ledger-copy.js";
import { systemDisk } from "../../src/store/system-disk.js";
import { diskWithFiles, notesLedger } from "../support/notes-ledger.js";
import { tempDirectory } from "../support/sandbox.js";

/** Commits of 100 KB, so that a checkpoint follows every eleventh. */
function ledgerWith(times) {
  const path = join(tempDirectory(), "ledger.jsonl");
  const copy = new LedgerCopy(systemDisk, path);
  for (const [index, time] of times.entries()) {
    const events = [{ type: "noted", text: `note ${index + 1}`, padding: "x".repeat(100_000) }];
    copy.chain({ at: isoTime(time), id: "id", by: { name: "test", pid: 1 }, events, format: 1 });
  }
  copy.sync();
  copy.close();
  notesLedger(path).read();
  return { path, checkpoints: join(path, "../cache/checkpoints-v1") };
}

test("a rewind gives the last commit by then, however the clock stepped and whatever became of the checkpoints", async () => {
  const steps = fc.array(fc.oneof({ weight: 9, arbitrary: fc.nat(5) }, fc.integer({ min: -60, max: 60 })), {
    minLength: 25,
    maxLength: 50,
  });
  const harms = fc.array(fc.constantFrom("none", "delete", "corrupt"), { minLength: 4, maxLength: 4 });
  await fc.assert(
    fc.property(
      steps,
      harms,
      fc.array(fc.integer({ min: 950, max: 1150 }), { minLength: 3, maxLength: 3 }),
      (steps, harms, moments) => {
        const times = steps.map((_, index) => steps.slice(0, index + 1).reduce((sum, step) => sum + step, 1000));
        const { path, checkpoints } = ledgerWith(times);
        for (const [index, name] of readdirSync(checkpoints).entries()) {
          const file = join(checkpoints, name);
          if (harms[index] === "delete") rmSync(file);
          if (harms[index] === "corrupt")
            writeFileSync(file, readFileSync(file, "utf8").replace('"count":', '"count":9'));
        }
        for (const timeMs of moments) {
          const count = times.findLastIndex((time) => time <= timeMs) + 1;
          for (const moment of count > 0 ? [{ timeMs }, { seq: count }] : [{ timeMs }]) {
            const ledger = notesLedger(path);
            expect(ledger.rewind(moment)?.seq ?? 0).toBe(count);
            expect(ledger.read()).toEqual({ count, last: count > 0 ? `note ${count}` : "" });
            expect([...ledger.find("all")].length).toBe(count);
          }
        }
      },
    ),
    { numRuns: 8 },
  );
});

test("a rewind reads only near its moment, and cannot be written to", async () => {
  const { path } = ledgerWith(Array.from({ length: 200 }, (_, index) => index));
  let bytes = 0;
  const counting = (file) => ({
    read(offset, length) {
      bytes += length;
      return file.read(offset, length);
    },
  });
  const ledger = notesLedger(path, { disk: diskWithFiles(counting) });
  expect(ledger.rewind({ timeMs: 70 }).seq).toBe(71);
  expect(bytes).toBeLessThan(3_000_000);
  await expect(ledger.commit(() => [])).rejects.toThrow("The past cannot be written to");
});
