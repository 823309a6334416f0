import { rmSync, truncateSync, writeFileSync } from "node:fs";
import { expect, onTestFinished, test } from "vitest";
import { FLEET } from "../support/occupancy.js";
import { HELD, sandbox } from "../support/sandbox.js";

const LEDGER = ".herdctl/ledger.jsonl";
const scheduled = (command) => sandbox({ agents: [{ name: "a", command, schedules: { s: { interval: "1h" } } }] });
/** In place: a running supervisor that saw the file emptied would stop. */
const overwrite = (box, text) => writeFileSync(box.path(LEDGER), text, { flag: "r+" });
const flip = (box, text) => overwrite(box, box.read(LEDGER).replace(text, `X${text.slice(1)}`));

test.each([
  ["removed", (box) => rmSync(box.path(LEDGER))],
  ["emptied", (box) => box.write(LEDGER)],
  ["cut at a line's end", (box) => box.write(LEDGER, `${box.lines(LEDGER)[0]}\n`)],
  ["cut within a line", (box) => truncateSync(box.path(LEDGER), box.lines(LEDGER)[0].length + 30)],
])("a small ledger that was %s stops every command until a repair, after which nothing runs again", async (_, cut) => {
  const box = scheduled(["sh", "-c", "echo ran >> runs"]);
  await box.supervise();
  await box.event("job.ended");
  await box.cli("stop");
  cut(box);
  for (const command of ["status", "start"])
    expect((await box.cli(command)).stderr).toContain("it no longer has commit");
  expect((await box.cli("doctor --state .herdctl")).stdout).toContain("Fix: herdbook doctor --state .herdctl --repair");
  expect((await box.cli("doctor --repair")).stdout).toContain("what it no longer has is lost");
  expect([(await box.cli("start --for 1s")).exitCode, box.lines("runs")]).toEqual([0, ["ran"]]);
});

test("a claim that has lost its newline is not written over by the next", async () => {
  const box = sandbox();
  const path = "home/.local/state/herdbook/claims/ledger.jsonl";
  await box.run(FLEET, "claim . --owner first");
  box.write(path, box.read(path).trimEnd());
  expect((await box.run(FLEET, "claim . --owner second")).exitCode).toBe(1);
  await box.cli("doctor --repair");
  expect((await box.run(FLEET, "claim . --owner second")).stderr).toContain('claimed by "first"');
});

test.each(["job.started", "supervisor.started"])(
  "repair refuses beside live work whose %s is the damaged line",
  async (type) => {
    const box = scheduled(type === "job.started" ? HELD : ["true"]);
    if (type === "job.started") await box.cli("trigger a --detach");
    else {
      const { child } = await box.supervise();
      await box.event("job.ended");
      // It may still read the ledger for that job, and would exit on meeting the damage.
      process.kill(child.pid, "SIGSTOP");
      onTestFinished(() => void child.kill("SIGCONT"));
    }
    const whole = box.read(LEDGER);
    flip(box, type);
    expect((await box.json("doctor --repair")).error.code).toBe("REPAIR_REFUSED");
    overwrite(box, whole);
  },
);

test("why tells what is left of a job whose start a repair lost", async () => {
  const box = scheduled(["true"]);
  const { job } = await box.json("trigger a");
  flip(box, "job.started");
  await box.cli("doctor --repair");
  expect((await box.cli(`why ${job.id}`)).stdout).toMatch(/is not in the ledger[\s\S]*job\.ended/);
});
