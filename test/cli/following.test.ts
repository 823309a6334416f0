import { execa } from "execa";
import { expect, test } from "vitest";
import { CONFIG, computer } from "../support/computer.js";
import { HERDBOOK, sandbox } from "../support/sandbox.js";

const agents = [{ name: "a", command: ["true"] }];

test.each(["history", "logs"])("%s --follow ends at its first line after its reader has gone", async (command) => {
  const box = sandbox({ agents });
  await box.cli("trigger a");
  const line = `set -o pipefail; "$0" "$1" ${command} --follow | { grep -m1 completed; exec <&-; touch gone; }`;
  const pipeline = execa("bash", ["-c", line, process.execPath, HERDBOOK], {
    cwd: box.dir,
    env: box.env,
    extendEnv: false,
  });
  await expect.poll(() => box.exists("gone")).toBe(true);
  await box.cli("trigger a");
  expect((await pipeline).stdout).toContain("completed");
});

test("history --follow finds a dispatch ledger that a later registry puts elsewhere", async () => {
  const pc = computer();
  pc.write(CONFIG, "not: written yet");
  pc.write("herdctl.yaml", { agents });
  await pc.cli("trigger a");
  const follower = pc.cli("history --follow");
  await expect.poll(() => follower.seen).toContain("job.ended");
  pc.edit((config) => Object.assign(config.runtime, { broker_state_dir: pc.path("elsewhere") }));
  await pc.submit("monday");
  await expect.poll(() => follower.seen).toContain("monday: The computer-complete hop was accepted");
  expect(follower.seen.match(/job\.ended|task\.submitted|lease\.claimed/g).sort()).toEqual([
    "job.ended",
    "lease.claimed",
    "lease.claimed",
    "task.submitted",
  ]);
});
