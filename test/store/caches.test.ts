import fs from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { markPath } from "../../src/store/head-mark.js";
import { systemDisk } from "../../src/store/system-disk.js";
import { diskWithFiles, notesIn, notesLedger } from "../support/notes-ledger.js";
import { tempDirectory } from "../support/sandbox.js";

const unsynced = diskWithFiles(() => ({ sync() {} }));
const textOf = (index, tag) => `${tag}${index}`.padEnd(400, ".");

async function grow(ledger, commits, tag = "n") {
  for (let index = 0; index < commits; index++) {
    await ledger.commit(({ count }) => [
      { type: "noted", text: textOf(count, tag), key: `id:${count}` },
      { type: "noted", text: textOf(count + 1, tag), key: `group:${count % 7}` },
    ]);
  }
}

async function bigLedger(commits, tag?) {
  const dir = tempDirectory();
  const path = join(dir, "ledger.jsonl");
  await grow(notesLedger(path, { disk: unsynced }), commits, tag);
  const cacheFiles = () =>
    fs
      .readdirSync(join(dir, "cache"), { recursive: true })
      .map((name) => join(dir, "cache", name))
      .filter((file) => fs.statSync(file).isFile())
      .sort();
  return { dir, path, cacheFiles };
}

const answersOf = (ledger) => ({
  state: { ...ledger.read() },
  first: notesIn(ledger, "id:0"),
  middle: notesIn(ledger, "id:500"),
  group: notesIn(ledger, "group:3").length,
  absent: notesIn(ledger, "id:1"),
});

const expectedOf = (commits) => ({
  state: { count: commits * 2, last: textOf(commits * 2 - 1, "n") },
  first: [textOf(0, "n")],
  middle: [textOf(500, "n")],
  group: Array.from({ length: commits }, (_, index) => index * 2).filter((count) => count % 7 === 3).length,
  absent: [],
});

test("opening a long ledger and finding its first event reads only a small part of it", async () => {
  const { path, cacheFiles } = await bigLedger(5000);
  let bytesRead = 0;
  const disk = diskWithFiles((file) => ({
    read(offset, length) {
      bytesRead += length;
      return file.read(offset, length);
    },
  }));
  expect(notesIn(notesLedger(path, { disk }), "id:0")).toEqual([textOf(0, "n")]);
  expect(bytesRead).toBeLessThan(fs.statSync(path).size / 20);
  expect(cacheFiles().length).toBeLessThan(12);
});

test("deleting, cutting or corrupting any caches changes no answer, in a new process or a running one", async () => {
  const { path, cacheFiles } = await bigLedger(600);
  const harm = fc.record({ file: fc.nat(), how: fc.constantFrom("delete", "cut", "flip"), at: fc.nat() });
  await fc.assert(
    fc.property(fc.array(harm, { minLength: 1, maxLength: 3 }), (harms) => {
      const running = notesLedger(path);
      notesIn(running, "id:1198");
      for (const { file, how, at } of harms) {
        const target = cacheFiles()[file % cacheFiles().length];
        const bytes = target && fs.readFileSync(target);
        if (!bytes?.length) continue;
        bytes[at % bytes.length] ^= 0x10;
        if (how === "delete") fs.rmSync(target);
        else fs.writeFileSync(target, how === "cut" ? bytes.subarray(0, at % bytes.length) : bytes);
      }
      expect(answersOf(running)).toEqual(expectedOf(600));
      expect(answersOf(notesLedger(path))).toEqual(expectedOf(600));
    }),
    { numRuns: 40 },
  );
});

test("caches of another ledger, or of a longer past of this one, are not believed", async () => {
  const mine = await bigLedger(600);
  const other = await bigLedger(600, "x");
  fs.cpSync(join(other.dir, "cache"), join(mine.dir, "cache"), { recursive: true });
  expect(answersOf(notesLedger(mine.path))).toEqual(expectedOf(600));

  const lines = fs.readFileSync(mine.path, "utf8").split(/(?<=\n)/);
  fs.writeFileSync(mine.path, lines.slice(0, 300).join(""));
  expect(() => answersOf(notesLedger(mine.path))).toThrow("no longer has commit 600");
  fs.rmSync(markPath(mine.path));
  expect(answersOf(notesLedger(mine.path))).toEqual(expectedOf(300));
});

test("processes that take turns share one index, though each merges away the other's files", async () => {
  const { path } = await bigLedger(300);
  const pair = [notesLedger(path, { disk: unsynced }), notesLedger(path, { disk: unsynced })];
  for (let round = 0; round < 12; round++) {
    await grow(pair[round % 2], 70);
    for (const ledger of pair) expect(answersOf(ledger)).toEqual(expectedOf(370 + round * 70));
  }
});

test("a reader that cannot write caches still answers", async () => {
  const { dir, path } = await bigLedger(600);
  fs.rmSync(join(dir, "cache"), { recursive: true });
  const disk = { ...systemDisk, makeDirectory: () => fs.mkdirSync(join(path, "not-a-folder")) };
  expect(answersOf(notesLedger(path, { disk }))).toEqual(expectedOf(600));
  expect(fs.existsSync(join(dir, "cache"))).toBe(false);
});

test("damage behind the snapshot is named when a look-up meets it", async () => {
  const { path } = await bigLedger(600);
  fs.writeFileSync(path, fs.readFileSync(path, "utf8").replace("n500.", "n50x."));
  expect(() => notesIn(notesLedger(path), "id:500")).toThrow(`${path}:251:`);
});
