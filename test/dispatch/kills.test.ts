import { describe, expect, test } from "vitest";
import { computer, herdrComputer } from "../support/computer.js";
import { HERDR_SCHEMA } from "../support/fake-herdr.js";

/** Preloaded, it kills whichever process first writes a commit that matches, just before or just after that write. */
const KILLER = `const fs = require("fs");
const { writeSync } = fs;
const [when, pattern, mark] = JSON.parse(process.env.KILL_AT);
const die = (now, bytes) => {
  if (now !== when || !new RegExp(pattern).test(bytes) || fs.existsSync(mark)) return;
  fs.writeFileSync(mark, "");
  process.kill(process.pid, "SIGKILL");
};
fs.writeSync = (descriptor, bytes, ...rest) => {
  const text = String(bytes).startsWith('{"at"') ? String(bytes) : "";
  die("before", text);
  const written = writeSync(descriptor, bytes, ...rest);
  die("after", text);
  return written;
};`;

function arm(pc, when, pattern) {
  pc.write("killer.cjs", KILLER);
  Object.assign(pc.env, {
    NODE_OPTIONS: `--require ${pc.path("killer.cjs")}`,
    KILL_AT: JSON.stringify([when, pattern, pc.path("killed")]),
  });
}

const hop = (stage, type) => `"stage":"${stage}","type":"hop.${type}"`;
const around = (patterns) =>
  patterns.flatMap((pattern) => [
    ["before", pattern],
    ["after", pattern],
  ]);
const STAGES = ["ready", "consume", "project-consume", "computer-complete"];

describe("kill -9 of the only process, with built-in roles", () => {
  const steps = [
    "registry.adopted",
    "task.submitted",
    ...STAGES.map((stage) => hop(stage, "sent")),
    "lease.claimed",
    "handler.claimed",
    "lease.released",
    "handler.ended",
  ];
  test.each(around(steps))("%s %s", async (when, pattern) => {
    const pc = computer();
    arm(pc, when, pattern);
    await pc.submit("e");
    const record = await pc.submit("e");
    expect(pc.exists("killed")).toBe(true);
    // The one gap: the claim is on record, and the gate never opened.
    const neverRan = when === "after" && pattern === "handler.claimed";
    expect([record, pc.runs()]).toMatchObject(
      neverRan ? [{ state: "failed", result: { outcome: "not_started" } }, []] : [{ state: "completed" }, ["e"]],
    );
    expect((await pc.submit("next")).state).toBe("completed");
  });
});

describe.skipIf(!HERDR_SCHEMA)("kill -9 of whichever process is at a hop, with agents", () => {
  const steps = [
    ...STAGES.flatMap((stage) => [hop(stage, "sent"), hop(stage, "accepted")]),
    "handler.claimed",
    "handler.ended",
  ];
  test.each(steps)("after %s", async (pattern) => {
    const { pc } = await herdrComputer({ edit: (config) => Object.assign(config.runtime, { hop_timeout_seconds: 2 }) });
    arm(pc, "after", pattern);
    const settle = async () => {
      const record = await pc.submit("e");
      return record.event_id ? record : pc.submit("e");
    };
    let record = await settle();
    // A slow machine can make any hop miss so short a deadline, so it is reconciled for as long as that takes.
    while (record.code === "delivery_unknown") {
      expect(["unanswered", "callback_died", undefined]).toContain(record.uncertainty?.reason);
      await (record.uncertainty
        ? pc.reconcile("e", "resend")
        : pc.call("event reconcile-readiness --confirmed --decision resend --reason killed"));
      record = await settle();
    }
    expect(pc.exists("killed")).toBe(true);
    expect([record.state, pc.runs()]).toEqual(pattern === "handler.claimed" ? ["failed", []] : ["completed", ["e"]]);
  });
});
