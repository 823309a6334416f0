import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { note, notesLedger } from "../support/notes-ledger.js";
import { tempDirectory } from "../support/sandbox.js";

// The simulation has a disk of its own, and a kill loses nothing that is unsynced, so neither would miss this call.
test("a first commit has the kernel sync the whole file, and then its folder", async () => {
  const directory = tempDirectory();
  const path = join(directory, "ledger.jsonl");
  const synced = [];
  const spy = vi.spyOn(fs, "fsyncSync").mockImplementation((descriptor) => synced.push(fs.fstatSync(descriptor)));
  onTestFinished(() => spy.mockRestore());

  await note(notesLedger(path), "one");
  const { ino, size } = fs.statSync(path);
  expect(synced).toMatchObject([{ ino, size }, { ino: fs.statSync(directory).ino }]);
});
