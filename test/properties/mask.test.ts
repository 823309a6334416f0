import * as fc from "fast-check";
import { expect, test } from "vitest";
import { Mask } from "../../src/adapters/mask.js";
import { discordMessage, slackMessage } from "../../src/adapters/notify/chat-message.js";

// Secrets and ordinary text share no character here, so a single one that survives is noticed.
const textOf = (characters, limits) => fc.string({ unit: fc.constantFrom(...characters), ...limits });
const OF_A_SECRET = /[XYZ§\ufffd]/;
const secrets = fc.array(textOf("XYZ§", { minLength: 6, maxLength: 14 }), { minLength: 1, maxLength: 3 });
const printed = secrets.chain((all) =>
  fc.record({
    mask: fc.constant(new Mask(all)),
    text: fc
      .array(fc.oneof(textOf("ab \n", { maxLength: 9 }), fc.constantFrom(...all)), { maxLength: 7 })
      .map((pieces) => pieces.join("")),
  }),
);
const fileOf = (bytes) => ({
  info: () => ({ size: bytes.length }),
  read: (offset, length) => Buffer.from(bytes.subarray(offset, offset + length)),
});

test("no part of a secret survives a cut at any position, and all else does", async () => {
  const property = fc.property(printed, ({ mask, text }) => {
    const bytes = Buffer.from(text);
    for (let kept = 0; kept <= bytes.length; kept++) {
      const ordinary = bytes.toString("latin1", bytes.length - kept).replace(/[^ab \n]/g, "");
      expect(mask.tail(fileOf(bytes), kept).replaceAll("(hidden)", "")).toBe(ordinary);
    }
  });
  await fc.assert(property, { numRuns: 200 });
});

test("output that is sent as it grows has no part of a secret, and keeps every other byte in its place", async () => {
  const steps = fc.array(fc.tuple(fc.nat(12), fc.integer({ min: 1, max: 12 })), { maxLength: 30 });
  const property = fc.property(printed, steps, ({ mask, text }, turns) => {
    const bytes = Buffer.from(text);
    let [written, sent] = [0, ""];
    for (const [growth, chunk] of turns) {
      written = Math.min(bytes.length, written + growth);
      sent += mask.read(fileOf(bytes.subarray(0, written)), sent.length, chunk).toString("latin1");
    }
    sent += mask.read(fileOf(bytes), sent.length, bytes.length - sent.length, bytes.length).toString("latin1");
    expect(sent).toBe(bytes.toString("latin1").replace(/[^ab \n]/g, "*"));
  });
  await fc.assert(property, { numRuns: 500 });
});

test("output that was itself cut short in a secret keeps at most three bytes of it", async () => {
  const property = fc.property(secrets, ([secret]) => {
    const bytes = Buffer.from(`ab ${secret}`);
    for (let size = "ab ".length + 4; size <= bytes.length; size++)
      expect(new Mask([secret]).tail(fileOf(bytes.subarray(0, size)), 100)).toBe("ab (hidden)");
  });
  await fc.assert(property);
});

test("a chat message has no part of a secret that lies where the message is cut", async () => {
  const limits = fc.constantFrom(1000, 2500, 3000);
  const property = fc.property(printed, limits, fc.nat(40), ({ mask, text }, limit, before) => {
    const output = mask.text("a".repeat(limit - before) + text);
    const payload = { event: "failed", job: { id: "", durationMs: 1 }, agent: {}, result: { output, error: output } };
    expect(JSON.stringify([slackMessage(payload, "c"), discordMessage(payload, "n")])).not.toMatch(OF_A_SECRET);
  });
  await fc.assert(property);
});

test("a secret is found in JSON, in a URL, in hex, and in base64 whatever comes before it", async () => {
  const secret = fc.string({ unit: "grapheme", minLength: 12, maxLength: 40 });
  const property = fc.property(secret, fc.nat(5), (value, before) => {
    const mask = new Mask([value]);
    const among = Buffer.from(`${"p".repeat(before)}${value}\n`);
    const [once, twice] = [JSON.stringify(value), JSON.stringify(JSON.stringify(value))];
    for (const form of [once, twice, encodeURIComponent(value), Buffer.from(value).toString("hex")])
      expect(mask.text(form).replace(/["\\]/g, "")).toBe("(hidden)");
    for (const encoding of ["base64", "base64url"])
      expect(mask.text(among.toString(encoding))).toMatch(/^.{0,7}(?:\(hidden\))+.{0,5}$/);
  });
  await fc.assert(property);
});
