import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { BEGINNING } from "../../src/store/chain.js";
import { inspectLedger } from "../../src/store/inspection.js";
import { readProgress } from "../../src/store/progress.js";
import { systemDisk } from "../../src/store/system-disk.js";
import { note, notesLedger } from "../support/notes-ledger.js";
import { tempDirectory } from "../support/sandbox.js";

test.each([
  ["following the chain", (ledger) => [...ledger.commitsAfter(BEGINNING)]],
  ["an inspection", (ledger) => inspectLedger(ledger, systemDisk)],
])("%s reports a rising share and then its end, and a commit reports nothing", async (_, readAll) => {
  const ledger = notesLedger(join(tempDirectory(), "ledger.jsonl"));
  for (let count = 0; count < 40; count++) await note(ledger, "x".repeat(50_000));
  const shares = [];
  const listener = ({ path, share }) => shares.push(path === ledger.path && share);
  readProgress.subscribe(listener);
  onTestFinished(() => void readProgress.unsubscribe(listener));

  await note(ledger, "short");
  expect(shares).toEqual([]);
  readAll(ledger);
  expect(shares.pop()).toBeUndefined();
  expect(shares.length).toBeGreaterThan(2);
  expect(shares).toEqual(shares.filter((share) => share > 0 && share < 1).toSorted());
});
