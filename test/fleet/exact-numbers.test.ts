import { createHmac } from "node:crypto";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { parseExactObject } from "../../src/adapters/exact-json.js";
import { sandbox } from "../support/sandbox.js";

const BIG = "1234567890123456789";

test.each([
  [BIG, BIG],
  ["-9007199254740993", "-9007199254740993"],
  ["1000000000000000000000", "1000000000000000000000"],
  ["1704067200.123456789", "1704067200.123456789"],
  ["1e400", "1e400"],
  ["1E-400", "1E-400"],
  ["9007199254740991", 9007199254740991],
  ["0.30000000000000004", 0.30000000000000004],
  ["19.900000000000000000", 19.9],
  ["1.5e3", 1500],
  ["0e0", 0],
])("%s is read as %j", (written, value) => {
  expect(parseExactObject(`{"a": [${written}], "b": true}`)).toEqual({ a: [value], b: true });
});

test("a whole number keeps its digits, and no string or other value around it changes", async () => {
  const text = fc.array(fc.constantFrom('"', "\\", BIG, "e", " ")).map((parts) => parts.join(""));
  const fraction = fc.double({ min: -1e15, max: 1e15, noNaN: true });
  await fc.assert(
    fc.property(text, fraction, fc.bigInt(), (text, fraction, whole) => {
      const others = JSON.stringify({ [text]: [text, fraction] });
      const { n, before, after } = parseExactObject(`{"before": ${others}, "n": ${whole}, "after": ${others}}`);
      expect([String(n), before, after]).toEqual([String(whole), JSON.parse(others), JSON.parse(others)]);
    }),
  );
  expect(parseExactObject(`{"n": 0${BIG}}`)).toBeUndefined();
});

test("an item's numbers reach the agent and its hooks, as do those in the config and in the job's metadata", async () => {
  const box = sandbox();
  box.write(
    "herdctl.yaml",
    `agents:
  - name: a
    command: [sh, -c, 'cat >> prompts; echo "$@" > arguments; echo "{\\"run\\": $1}" > metadata.json', sh, ${BIG}, 1.10, 007, 1e3]
    work_source: { command: [cat, queue] }
    hooks: { after_run: [{ type: shell, command: cat > payload }] }`,
  );
  box.write("queue", `{"id": ${BIG}, "user": {"ids": [${BIG}, 7]}}\n{"id": 1234567890123456788}\n`);
  await box.cli("trigger a");
  const { job, metadata } = JSON.parse(box.read("payload"));
  expect([job.workItems, metadata]).toEqual([[{ id: BIG, user: { ids: [BIG, 7] } }], { run: BIG }]);
  expect(box.read("arguments")).toBe(`${BIG} 1.10 007 1e3\n`);
  await box.cli("trigger a");
  expect(box.read("prompts").match(/\d{10,}/g)).toEqual([BIG, BIG, "1234567890123456788"]);
});

test("a delivery's numbers reach the agent", async () => {
  const agents = [{ name: "a", command: ["sh", "-c", "cat > prompt"], schedules: { s: { type: "webhook" } } }];
  const box = sandbox(
    { webhooks: { enabled: true, port: 0 }, agents },
    { env: { HERDBOOK_WEBHOOK_SECRET: "made-up" } },
  );
  await (await box.manager()).start();
  const body = `{"id": ${BIG}}`;
  const signature = `sha256=${createHmac("sha256", "made-up").update(body).digest("hex")}`;
  const headers = { "x-hub-signature-256": signature, "x-github-delivery": "1" };
  await fetch(`${(await box.event("webhooks.opened")).url}/a/s`, { method: "POST", body, headers });
  await box.event("job.ended");
  expect(box.read("prompt")).toContain(BIG);
});

test("a program's work item is refused if JSON would lose one of its values", async () => {
  const box = sandbox({ agents: [{ name: "a", command: ["cat"] }] });
  const manager = await box.manager();
  for (const value of [Number.NaN, Number.POSITIVE_INFINITY, 1n, new Map([["a", 1]]), new Set([1])]) {
    const workItems = [{ id: "1", title: "One", metadata: { value } }];
    await expect(manager.trigger("a", undefined, { workItems })).rejects.toThrow(
      "no NaN, Infinity, bigint, Map or Set",
    );
  }
  expect(box.events("job.started")).toEqual([]);
});
