import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.js";

const agents = [{ name: "echo", command: ["cat"], schedules: { daily: { cron: "@daily", prompt: "the day's" } } }];

test("trigger takes AGENT/SCHEDULE, as why and schedules do", async () => {
  const box = sandbox({ agents });
  expect(await box.cli("trigger echo/daily")).toMatchObject({ exitCode: 0, stdout: "the day's" });
  expect(await box.cli("trigger echo/daily --schedule weekly")).toMatchObject({
    exitCode: 2,
    stderr: "error: Name one schedule.",
  });
});

test("an agent's name in place of a job's id says where the ids are", async () => {
  const { exitCode, stderr } = await sandbox({ agents }).cli("cancel echo");
  expect([exitCode, stderr]).toEqual([1, expect.stringContaining("`herdbook jobs` lists the jobs")]);
});

test("in the wrong folder, commands say that they found no fleet", async () => {
  const box = sandbox();
  expect((await box.cli("status")).stderr).toContain("--config names one elsewhere");
  expect((await box.cli("doctor")).stdout).toContain("so no fleet was checked");
});
