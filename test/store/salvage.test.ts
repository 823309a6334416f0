import { expect, test } from "vitest";
import { ledgerChecks } from "../../src/audit/checks/ledger.js";
import { encodeCommit, NO_SUM, sumOfLine } from "../../src/store/commit-line.js";
import { inspectLedger } from "../../src/store/inspection.js";
import { notesLedger } from "../support/notes-ledger.js";

const lineOf = (seq, prev, text) =>
  encodeCommit({
    seq,
    prev,
    at: "2027-01-05T00:00:00.000Z",
    id: "id",
    by: { name: "test", pid: 1 },
    events: [{ type: "noted", text }],
    format: seq === 1 ? 1 : undefined,
  });

const lines = [];
for (const text of ["a", "é ☃", "c", "d", "e"])
  lines.push(lineOf(lines.length + 1, lines.length ? sumOfLine(lines.at(-1)) : NO_SUM, text));
const [a, b, c, d, e] = lines;
const rivalOfC = lineOf(3, sumOfLine(b), "rival");

function ledgerOf(content) {
  const bytes = Buffer.from(content);
  const file = {
    info: () => ({ size: bytes.length, isFile: true }),
    read: (from, length) => bytes.subarray(from, from + length),
    close() {},
  };
  return notesLedger("/ledger.jsonl", { disk: { open: () => file, readFile() {}, list: () => [] } });
}

function salvage(...parts) {
  const [ledger, texts] = [ledgerOf(parts.join("")), []];
  const { lines } = inspectLedger(ledger, ledger.options.disk, ({ events }) => texts.push(events[0].text[0]));
  return [texts.join(""), lines.damage.map(({ line }) => line), lines.missing, lines.unconfirmed];
}

test("every flip of every byte is reported with its line, the last newline as a torn write, and costs one commit at most", () => {
  const whole = Buffer.from(lines.join(""));
  let line = 1;
  for (const [offset, byte] of whole.entries()) {
    for (const other of [
      ...Array.from({ length: 8 }, (_, bit) => byte ^ (1 << bit)),
      byte ^ 0xff,
      byte === 0x0a ? 0 : 0x0a,
    ]) {
      const flipped = Buffer.from(whole).fill(other, offset, offset + 1);
      const ledger = ledgerOf(flipped);
      const [first] = ledgerChecks("fleet", ledger).filter(({ status }) => status === "fail");
      const name = offset === whole.length - 1 ? "fleet_torn_writes" : "fleet_integrity";
      expect([first?.name, Number(/^\/ledger\.jsonl:(\d+)/.exec(first?.detail)?.[1])], `${offset}`).toEqual([
        name,
        line,
      ]);
      expect(inspectLedger(ledger, ledger.options.disk).commits).toBe(byte === 0x0a ? 5 : 4);
    }
    if (byte === 0x0a) line++;
  }
});

test.each([
  ["a sound ledger with a lost race and a torn line", [a, b, c, rivalOfC, '{"at#torn\n', d, e], ["aécde", [], [], []]],
  ["removed lines", [a, d, e], ["ade", [2], [[2, 3]], []]],
  ["swapped lines", [a, c, b, d, e], ["aécde", [2], [], []]],
  ["a lost first line", ["junk\n", b, c], ["éc", [1], [[1, 1]], []]],
  ["CRLF line endings", [lines.join("").replaceAll("\n", "\r\n")], ["aécde", [1], [], []]],
  ["a byte order mark", ["\ufeff", ...lines], ["aécde", [2], [], []]],
  [
    "a damaged winner, whose rival must not take its place",
    [a, b, "junk\n", rivalOfC, d, e],
    ["aéde", [3], [[3, 3]], [4]],
  ],
  ["a line from another ledger", [a, b, lineOf(900, "f".repeat(16), "x"), c, d], ["aécd", [3], [], [3]]],
  [
    "a line longer than any commit",
    [a, `${"x".repeat(17 * 2 ** 20)}\n`, c, "junk\n", e],
    [
      "ace",
      [2, 4],
      [
        [2, 2],
        [4, 4],
      ],
      [],
    ],
  ],
])("salvages %s", (_, parts, expected) => {
  expect(salvage(...parts)).toEqual(expected);
});
