import { expect, test } from "vitest";
import { systemHost } from "../../src/adapters/host.js";
import { BudgetReachedError } from "../../src/index.js";
import { outcomeOf } from "../../src/jobs/outcome.js";
import { FleetStore } from "../../src/state/fleet-store.js";
import { modelSandbox } from "../support/model-server.js";
import { sandbox } from "../support/sandbox.js";

const agent = { name: "a", prompt: "do-the-task", permission_mode: "acceptEdits" };
const wait = { wait: true };

test("a job's budget stops a real claude that would go on for ever, and the day's stops the next job", async () => {
  const { box, model } = await modelSandbox({
    agents: [{ ...agent, budget: { per_job: 0.01, per_day: 0.015 }, schedules: { s: { interval: "1h" } } }],
  });
  model.calls("do-the-task", "Write", { file_path: box.path("f"), content: "again" });
  const manager = await box.manager();
  const first = await manager.getJob((await manager.trigger("a", undefined, wait)).jobId);
  const turnUsd = first.usage.total_cost_usd / model.requests().length;
  expect(first).toMatchObject({ status: "failed", exit_reason: "budget" });
  expect(first.usage.total_cost_usd).toBeGreaterThanOrEqual(0.01);
  expect(first.usage.total_cost_usd).toBeLessThanOrEqual(0.01 + turnUsd * 1.01);

  const requests = model.requests().length;
  await expect(manager.trigger("a")).rejects.toBeInstanceOf(BudgetReachedError);
  await manager.start();
  expect(await box.event("schedule.skipped")).toMatchObject({ reason: "budget_reached" });
  expect([model.requests().length, box.events("job.started").length]).toEqual([requests, 1]);
  for (const command of ["status", "why a/s", "doctor"])
    expect((await box.cli(command)).stdout).toContain("daily budget of $0.015 has too little left for a job of $0.01");

  const { rows, total } = await box.json("usage");
  expect(rows).toMatchObject([
    { agent: "a", jobs: 1, failed: 1, successRate: 0, inputTokens: requests * 100, outputTokens: requests * 50 },
  ]);
  expect(total.costUsd).toBeCloseTo(requests * turnUsd, 8);
});

test("a resumed session's earlier cost does not count against the job that resumes it", async () => {
  const { box, model } = await modelSandbox({ agents: [{ ...agent, budget: { per_job: 0.01 } }] });
  for (const prompt of ["and-more", "do-the-task"])
    model.calls(prompt, "Write", { file_path: box.path("f"), content: "again" });
  const manager = await box.manager();
  const { sessionId } = await manager.trigger("a", undefined, wait);
  const { jobId } = await manager.trigger("a", undefined, { ...wait, resume: sessionId, prompt: "and-more" });
  const { exit_reason, usage } = await manager.getJob(jobId);
  expect([exit_reason, usage.total_cost_usd >= 0.01, usage.total_cost_usd < 0.015]).toEqual(["budget", true, true]);
});

test("a real claude that meets a rate limit is tried again, and one that is refused is not", async () => {
  const { box, model } = await modelSandbox({ agents: [{ ...agent, retry: { max_attempts: 3, delay: "1s" } }] });
  model.says("do-the-task", "Done");
  const manager = await box.manager();
  model.mock.nextRequestError(429);
  const result = await manager.trigger("a", undefined, wait);
  expect([result.success, await manager.getJob(result.lastJobId)]).toMatchObject([
    true,
    { trigger_type: "retry", retry_of: result.jobId },
  ]);
  model.mock.nextRequestError(401);
  expect([(await manager.trigger("a", undefined, wait)).success, box.events("retry.planned").length]).toEqual([
    false,
    1,
  ]);
});

/** Costs a dollar, once the file `go` is there. */
function paidFleet(config) {
  const box = sandbox(config);
  const result = { type: "result", subtype: "success", total_cost_usd: 1, modelUsage: {} };
  box.write("bin/claude", `#!/bin/sh\nuntil [ -e go ]; do sleep 0.02; done\necho '${JSON.stringify(result)}'`, 0o755);
  box.env.PATH = `${box.path("bin")}:${box.env.PATH}`;
  return box;
}

test("processes that race cannot between them be allowed more than the fleet's day", async () => {
  const defaults = { runtime: "cli", budget: { per_job: 1 }, instances: { max_concurrent: 9 } };
  const box = paidFleet({
    budget: { per_day: 2.5 },
    defaults,
    agents: [{ name: "a" }, { name: "b" }, { name: "free", runtime: "command", command: ["true"], budget: "off" }],
  });
  await Promise.all([..."ababab"].map((name) => box.cli(`trigger ${name} --detach`)));
  expect(box.events("job.started").map(({ budget }) => budget.capUsd)).toEqual([1, 1]);
  expect([box.events("trigger.refused").length, (await box.cli("trigger free")).exitCode]).toEqual([4, 0]);
  box.write("go");
  await box.event("job.ended", 2);
  expect((await box.json("status")).fleet).toMatchObject({
    budget: { spentUsd: 2, reservedUsd: 0, leftUsd: 0.5 },
    concerns: [{ detail: expect.stringMatching(/^No job of a, b starts: the fleet's/) }],
  });
});

test("a job that is killed before it gives an account is charged whole, and a retry says that it waits for the budget", async () => {
  const retry = { max_attempts: 2, delay: "1s", exit_codes: [137] };
  const box = paidFleet({ agents: [{ name: "a", runtime: "cli", budget: { per_job: 1, per_day: 1 }, retry }] });
  box.write("bin/claude", "#!/bin/sh\nkill -9 $$");
  const trigger = box.cli("trigger a");
  await expect.poll(() => trigger.seen).toMatch(/The next attempt waits.*\$1.00 spent/);
  expect((await box.cli(`why ${box.events("job.ended")[0].jobId}`)).stdout).toContain("The next attempt waits, since");
});

test("output with no result is an error, unless a power cut may have taken the result, when the job is lost", async () => {
  const box = paidFleet({ agents: [{ name: "a", runtime: "cli" }] });
  box.write("bin/claude", "#!/bin/sh");
  await box.cli("trigger a");
  const [start] = box.events("job.started");
  const store = new FleetStore(systemHost, box.stateDir, "test");
  const reasonIn = async (boot) => {
    const job = { start: { ...start, process: { ...start.process, boot } }, startedAt: start.at };
    return (await outcomeOf(store, job, store.folderOf(start.jobId).readExit())).reason;
  };
  expect([await reasonIn(start.process.boot), await reasonIn("an earlier boot")]).toEqual(["error", "lost"]);
});

test("an agent that reports no cost does not start under a budget", async () => {
  const box = sandbox({ agents: [{ name: "a", command: ["touch", "ran"], budget: { per_day: 5 } }] });
  expect([(await box.cli("trigger a")).stderr, box.exists("ran")]).toEqual([
    expect.stringContaining("cannot keep to a budget"),
    false,
  ]);
});
