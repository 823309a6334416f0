import { createHash } from "node:crypto";
import fs from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { encodeCommit } from "../../src/store/commit-line.js";
import { markPath } from "../../src/store/head-mark.js";
import { diskWithFiles, note, notesIn, notesKind, notesLedger, unlockedDisk } from "../support/notes-ledger.js";
import { tempDirectory } from "../support/sandbox.js";

async function ledgerOf(...texts) {
  const path = join(tempDirectory(), "ledger.jsonl");
  const ledger = notesLedger(path);
  for (const text of texts) await note(ledger, text);
  const lines = texts.length ? fs.readFileSync(path, "utf8").split(/(?<=\n)/) : [];
  return { path, ledger, lines };
}

const rivalOf = (line, text) => {
  const { sum: _, ...commit } = JSON.parse(line);
  return encodeCommit({ ...commit, id: "rival", events: [{ type: "noted", text }] });
};

describe("the format", () => {
  test("a commit is one private line of canonical JSON, chained to the one before", async () => {
    const { path, lines } = await ledgerOf("one", "twö");
    const [first, second] = lines.map((line) => JSON.parse(line));
    expect(Object.keys(first)).toEqual(["at", "by", "events", "format", "id", "prev", "seq", "sum"]);
    expect(first).toMatchObject({ seq: 1, format: 1, prev: "0000000000000000" });
    expect(second).toMatchObject({ seq: 2, prev: first.sum, events: [{ text: "twö" }] });
    const body = lines[1].slice(0, lines[1].indexOf(',"sum"'));
    expect(second.sum).toBe(createHash("sha256").update(body).digest("hex").slice(0, 16));
    expect(fs.statSync(path).mode & 0o777).toBe(0o600);
  });

  test("a newer format says upgrade and is left unchanged, even behind a snapshot", async () => {
    const { path } = await ledgerOf("old");
    const newer = notesLedger(path, { kind: { ...notesKind, format: 2 } });
    await note(newer, "x".repeat(100_000));
    expect(newer.read().count).toBe(2);
    const before = fs.readFileSync(path);
    await expect(note(notesLedger(path), "mine")).rejects.toMatchObject({ code: "LEDGER_TOO_NEW", message: /upgrade/ });
    expect(fs.readFileSync(path).equals(before)).toBe(true);
  });

  test("an invalid event, an oversized commit and a refusal write nothing and free the lock", async () => {
    const { path, ledger } = await ledgerOf("one");
    await expect(note(ledger, 5)).rejects.toThrow("needs text");
    await expect(note(ledger, "x".repeat(9_000_000))).rejects.toThrow("over the limit");
    await expect(ledger.commit(() => JSON.parse("refused"))).rejects.toThrow(SyntaxError);
    expect(notesIn(notesLedger(path))).toEqual(["one"]);
    expect(fs.existsSync(`${path}.lock`)).toBe(false);
  });
});

describe("crashes and races", () => {
  test("cut at any byte, a ledger opens and accepts appends without rewriting anything", async () => {
    const { path, lines } = await ledgerOf("one", "twö", "three");
    const whole = Buffer.from(lines.join(""));
    for (let cut = 0; cut <= whole.length; cut++) {
      const kept = whole.subarray(0, cut);
      fs.writeFileSync(path, kept);
      // A crash comes before the mark.
      fs.rmSync(markPath(path));
      const survivors = ["one", "twö", "three"].slice(0, kept.toString().split("\n").length - 1);
      await note(notesLedger(path), "after");
      expect(notesIn(notesLedger(path))).toEqual([...survivors, "after"]);
      expect(fs.readFileSync(path).subarray(0, cut).equals(kept)).toBe(true);
    }
  });

  test("readers pass over a line that lost a race, and a commit glued to a fragment", async () => {
    const { path, lines } = await ledgerOf("one", "two", "three");
    const glued = lines[2].slice(0, 40) + rivalOf(lines[2], "glued");
    fs.writeFileSync(path, [lines[0], lines[1], rivalOf(lines[1], "loser"), glued, "#torn\n", lines[2]].join(""));
    fs.rmSync(markPath(path));
    expect(notesIn(notesLedger(path))).toEqual(["one", "two", "three"]);
  });

  test.each([
    ["a rival commits first", (line) => rivalOf(line, "rival"), ["one", "rival", "saw 2"]],
    ["a rival dies in mid-write", (line) => line.slice(0, 30), ["one", "saw 1"]],
  ])("a writer decides again when %s", async (_, interference, expected) => {
    const { path } = await ledgerOf("one");
    let writes = 0;
    const disk = diskWithFiles((file) => ({
      append(bytes) {
        if (writes++ === 0) fs.appendFileSync(path, interference(bytes.toString()));
        file.append(bytes);
      },
    }));
    await notesLedger(path, { disk }).commit(({ count }) => [{ type: "noted", text: `saw ${count}` }]);
    expect(notesIn(notesLedger(path))).toEqual(expected);
    expect(writes).toBe(2);
  });

  test("a commit, and an answer of already done, come only after an fsync", async () => {
    const { path } = await ledgerOf("one");
    const steps = [];
    const spy = (file, name) => (bytes) => {
      steps.push(name);
      file[name](bytes);
    };
    const disk = diskWithFiles((file) => ({ append: spy(file, "append"), sync: spy(file, "sync") }));
    const ledger = notesLedger(path, { disk });
    await note(ledger, "two");
    expect(await ledger.commit(() => [])).toBeUndefined();
    expect(steps).toEqual(["append", "sync", "sync"]);
  });

  test.each(["append", "sync"])("a failed %s is an unknown outcome", async (step) => {
    const { path } = await ledgerOf("one");
    const disk = diskWithFiles(() => ({ [step]: () => fs.writeSync(-1, "") }));
    await expect(note(notesLedger(path, { disk }), "two")).rejects.toMatchObject({ code: "COMMIT_OUTCOME_UNKNOWN" });
  });

  test("a write to a file that has been replaced meanwhile is not acknowledged", async () => {
    const { path, lines } = await ledgerOf("one");
    const swap = () => {
      fs.writeFileSync(`${path}.new`, lines[0]);
      fs.renameSync(`${path}.new`, path);
    };
    const ledger = notesLedger(path, { disk: diskWithFiles(() => ({ sync: swap })) });
    await expect(note(ledger, "two")).rejects.toMatchObject({ code: "COMMIT_OUTCOME_UNKNOWN" });
  });

  test.each([
    ["a dead holder", -3],
    ["before the clock stepped back", 3600],
  ])("a lock left by %s is taken over", async (_, ageSeconds) => {
    const { path, ledger } = await ledgerOf("one");
    fs.mkdirSync(`${path}.lock`);
    fs.utimesSync(`${path}.lock`, 0, Date.now() / 1000 + ageSeconds);
    expect((await note(ledger, "two")).seq).toBe(2);
  });
});

describe("damage", () => {
  test("any flipped byte but the last is reported, with its line", async () => {
    const { path, lines } = await ledgerOf("one", "two", "three");
    const whole = Buffer.from(lines.join(""));
    for (let offset = 0; offset < whole.length - 1; offset++) {
      const flipped = Buffer.from(whole);
      flipped[offset] ^= 1;
      fs.writeFileSync(path, flipped);
      const line = whole.subarray(0, offset).toString().split("\n").length;
      expect(() => notesLedger(path).read()).toThrow(`${path}:${line}:`);
    }
  });

  test.each([
    ["a missing commit", ([a, , c]) => [a, c], "commit 2 is missing"],
    ["a commit from another history", ([a, b, c]) => [a, rivalOf(b, "other"), c], "does not follow"],
    ["a line of something else", ([a, b]) => [a, "hello\n", b], "not a commit"],
    ["CRLF", (lines) => lines.map((line) => line.replace("\n", "\r\n")), "CRLF"],
  ])("%s stops readers and writers", async (_, spoil, message) => {
    const { path, lines } = await ledgerOf("one", "two", "three");
    fs.writeFileSync(path, spoil(lines).join(""));
    expect(() => notesLedger(path).read()).toThrow(message);
    await expect(note(notesLedger(path), "more")).rejects.toMatchObject({ code: "LEDGER_DAMAGED" });
    expect(fs.readFileSync(path, "utf8")).toBe(spoil(lines).join(""));
  });

  test.each([
    ["vanishes", (path) => fs.rmSync(path)],
    ["is emptied", (path) => fs.truncateSync(path)],
    ["is replaced", (path) => fs.writeFileSync(path, "x".repeat(5000))],
  ])("a ledger that %s under a process is not taken as empty", async (_, spoil) => {
    const { path, ledger } = await ledgerOf("one");
    spoil(path);
    expect(() => ledger.read()).toThrow(path);
    await expect(note(ledger, "two")).rejects.toMatchObject({ code: "LEDGER_UNAVAILABLE" });
  });

  test("a ledger that cannot be read is not taken as empty", async () => {
    const { path } = await ledgerOf();
    fs.mkdirSync(path);
    expect(() => notesLedger(path).read()).toThrow("cannot be used");
  });
});

describe("following", () => {
  test.each([
    ["file notifications", {}],
    ["polling alone", { watch: () => () => {} }],
  ])("a follower hears of another writer's commit by %s", async (_, override) => {
    const { path, ledger: writer } = await ledgerOf("one");
    const follower = notesLedger(path, { disk: { ...unlockedDisk, ...override } });
    follower.read();
    const from = follower.head;
    let woken = false;
    const unfollow = follower.follow(() => (woken = true));
    await note(writer, "two");
    await expect.poll(() => woken).toBe(true);
    unfollow();
    follower.read();
    expect(Array.from(follower.commitsAfter(from), ({ commit }) => commit.events[0].text)).toEqual(["two"]);
  });
});
